CREATE TABLE orders (
    id INT PRIMARY KEY,
    tenant VARCHAR(20) NOT NULL,
    amount DECIMAL(10, 2) NOT NULL,
    note VARCHAR(200),
    created_at DATETIME NOT NULL,
    KEY (created_at)
);
INSERT INTO orders
WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 500)
SELECT n, IF(n % 2, 'acme', 'globex'), n * 1.25,
       CASE WHEN n = 7 THEN 'please delete; thanks' WHEN n % 10 THEN CONCAT('note ', n) END,
       TIMESTAMP '2024-01-01 00:00:00' + INTERVAL n HOUR
FROM counter;

CREATE TABLE people (
    id INT PRIMARY KEY,
    name VARCHAR(50) NOT NULL,
    email VARCHAR(100),
    card BIGINT
);
INSERT INTO people VALUES
    (1, 'alice', 'alice@example.com', 4111111111111111),
    (2, 'bob', 'bob@example.org', 5500005555555559),
    (3, 'zoë', NULL, NULL);

CREATE TABLE payroll (id INT PRIMARY KEY, salary INT NOT NULL, remark VARCHAR(50));
INSERT INTO payroll VALUES (1, 91000, 'CANARY'), (2, 78000, 'CANARY');
