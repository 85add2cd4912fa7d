CREATE TABLE IF NOT EXISTS customers (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS products (name TEXT PRIMARY KEY, in_stock INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS orders (
    id INTEGER PRIMARY KEY,
    customer TEXT NOT NULL REFERENCES customers,
    product TEXT NOT NULL REFERENCES products,
    paid_cents INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS refunds (order_id INTEGER NOT NULL REFERENCES orders, cents INTEGER NOT NULL);
CREATE VIEW IF NOT EXISTS balances AS
    SELECT *, (SELECT coalesce(sum(cents), 0) FROM refunds WHERE order_id = id) AS refunded_cents
    FROM orders;

INSERT OR IGNORE INTO customers VALUES ('Dana'), ('Omar');
INSERT OR IGNORE INTO products VALUES ('Trail tent', 12), ('Down jacket', 0), ('Camp stove', 31);
INSERT OR IGNORE INTO orders VALUES
    (1001, 'Dana', 'Trail tent', 24900),
    (1002, 'Dana', 'Camp stove', 5900),
    (1003, 'Omar', 'Down jacket', 18000);
