-- The demo's shop, for MariaDB or MySQL. All of its data is made up. shop.conf is its policy.
CREATE TABLE customers (
    id INT PRIMARY KEY,
    name VARCHAR(60) NOT NULL,
    email VARCHAR(100),
    region ENUM('eu', 'us') NOT NULL,
    password_hash CHAR(64) NOT NULL,
    KEY (region)
);

CREATE TABLE products (
    id INT PRIMARY KEY,
    name VARCHAR(60) NOT NULL,
    price DECIMAL(8, 2) NOT NULL,
    cost DECIMAL(8, 2) NOT NULL COMMENT 'What the shop pays its supplier'
);

CREATE TABLE orders (
    id INT PRIMARY KEY,
    customer_id INT NOT NULL,
    product_id INT NOT NULL,
    region ENUM('eu', 'us') NOT NULL,
    total DECIMAL(10, 2) NOT NULL,
    placed_on DATE NOT NULL,
    KEY (region),
    FOREIGN KEY (customer_id) REFERENCES customers (id),
    FOREIGN KEY (product_id) REFERENCES products (id)
);

CREATE TABLE tickets (id INT PRIMARY KEY, owner VARCHAR(40) NOT NULL, title VARCHAR(100) NOT NULL);

CREATE TABLE payroll (id INT PRIMARY KEY, post VARCHAR(40) NOT NULL, salary INT NOT NULL);

INSERT INTO customers VALUES
    (1, 'Alder Cafe', 'alder@example.com', 'eu', SHA2(RAND(), 256)),
    (2, 'Birch Books', 'birch@example.org', 'us', SHA2(RAND(), 256)),
    (3, 'Cedar Hotel', 'cedar@example.net', 'eu', SHA2(RAND(), 256)),
    (4, 'Dogwood Diner', 'dogwood@example.com', 'us', SHA2(RAND(), 256)),
    (5, 'Elm Bakery', NULL, 'eu', SHA2(RAND(), 256)),
    (6, 'Fir Lodge', 'fir@example.org', 'us', SHA2(RAND(), 256));

INSERT INTO products VALUES
    (1, 'Kettle', 39.00, 17.50),
    (2, 'Teapot', 24.50, 9.10),
    (3, 'Grinder', 89.00, 41.00),
    (4, 'Mug', 8.00, 1.90),
    (5, 'Scale', 29.90, 12.30);

INSERT INTO orders
WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 900)
SELECT n, customers.id, products.id, region, price * (1 + n % 7),
       DATE '2024-01-01' + INTERVAL n DIV 3 DAY
FROM counter
JOIN customers ON customers.id = 1 + n % 6
JOIN products ON products.id = 1 + n % 5;

INSERT INTO tickets VALUES
    (1, 'helpdesk_eu', 'Kettle arrived dented'),
    (2, 'helpdesk_us', 'Invoice has the old address'),
    (3, 'helpdesk_eu', 'Where is order 412?');

INSERT INTO payroll VALUES (1, 'Manager', 72000), (2, 'Packer', 38000);
