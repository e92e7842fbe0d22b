CREATE TABLE customers (
    id INT AUTO_INCREMENT PRIMARY KEY,
    name VARCHAR(50) NOT NULL COMMENT 'as on the card',
    password_hash CHAR(8),
    email VARCHAR(100) UNIQUE,
    tier ENUM('basic', 'gold') NOT NULL DEFAULT 'basic'
) COMMENT 'who buys';
INSERT INTO customers VALUES
    (1, 'alice', 'CANARY', 'alice@example.com', 'gold'),
    (2, 'o''brien', 'CANARY', 'ob@example.org', 'basic'),
    (3, 'zoë 🦊', 'CANARY', NULL, 'basic');

CREATE TABLE orders (
    id BIGINT UNSIGNED PRIMARY KEY,
    customer_id INT NOT NULL,
    total DECIMAL(10, 2) NOT NULL DEFAULT 0,
    weight DOUBLE,
    placed_at DATETIME(6) NOT NULL,
    due DATE,
    note TEXT,
    label VARBINARY(8),
    KEY by_customer (customer_id, placed_at),
    CONSTRAINT buyer FOREIGN KEY (customer_id) REFERENCES customers (id) ON DELETE CASCADE
);
INSERT INTO orders
WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 500)
SELECT n, 1 + n % 3, n * 1.25, n / 8, TIMESTAMP '2024-01-01 00:00:00.25' + INTERVAL n HOUR,
       DATE '2024-02-01' + INTERVAL n DAY, IF(n % 2, CONCAT('note ', n), NULL), x'00ff27'
FROM counter;

CREATE TABLE payroll (id INT PRIMARY KEY, remark VARCHAR(50));
INSERT INTO payroll VALUES (1, 'CANARY');
