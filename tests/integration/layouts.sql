-- Tables whose descriptions have every part that SHOW and information_schema can print.
CREATE TABLE customers (
    id INT UNSIGNED NOT NULL AUTO_INCREMENT,
    name VARCHAR(60) NOT NULL COMMENT 'as on the ''card'', \\ and\na second line',
    email VARCHAR(100) CHARACTER SET latin1 DEFAULT NULL,
    code CHAR(3) COLLATE utf8mb4_bin NOT NULL DEFAULT 'a''\\',
    tier ENUM('free', 'Pro''s') NOT NULL DEFAULT 'free',
    born DATE DEFAULT '2000-01-02',
    created_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    changed_at DATETIME(3) DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3),
    seen_at TIMESTAMP NULL,
    bio TEXT,
    PRIMARY KEY (id),
    UNIQUE KEY email (email),
    KEY a_name (name(10), born DESC),
    FULLTEXT KEY bio (bio)
) COMMENT 'Who ''buys''';

CREATE TABLE orders (
    id BIGINT NOT NULL PRIMARY KEY,
    customer_id INT UNSIGNED NOT NULL,
    total DECIMAL(10, 2) NOT NULL DEFAULT 0,
    doubled DECIMAL(12, 2) AS (total * 2) VIRTUAL,
    kept BIGINT AS (total + 1) STORED,
    is_paid TINYINT(1) DEFAULT 1,
    flags BIT(4) DEFAULT b'101',
    weight DOUBLE DEFAULT -1.5,
    due DATE DEFAULT (CURRENT_DATE + INTERVAL 1 DAY),
    word VARCHAR(8) DEFAULT 'NULL',
    label VARCHAR(20) DEFAULT (CONCAT('a', 'b')),
    photo BLOB,
    secret_of_none INT INVISIBLE,
    KEY by_customer (customer_id, total),
    CONSTRAINT orders_customer FOREIGN KEY (customer_id) REFERENCES customers (id)
        ON DELETE CASCADE
);

CREATE TABLE order_items (
    order_id BIGINT NOT NULL,
    line SMALLINT NOT NULL,
    quantity INT NOT NULL DEFAULT 1,
    PRIMARY KEY (order_id, line),
    CONSTRAINT items_order FOREIGN KEY (order_id) REFERENCES orders (id) ON UPDATE CASCADE
) DEFAULT CHARSET latin1;

CREATE TABLE `Odd ``name'` (
    `Größe` INT NOT NULL,
    `a b` VARBINARY(8),
    `select` YEAR,
    spent TIME(2),
    UNIQUE KEY `no key` (`Größe`),
    UNIQUE KEY pair (`a b`, `select`)
) ENGINE MyISAM DEFAULT CHARSET utf8mb4 COLLATE utf8mb4_unicode_ci;

CREATE VIEW paid_orders AS SELECT id, total FROM orders WHERE is_paid;
