PRAGMA page_size = 1024;

CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT, segment TEXT NOT NULL);
CREATE TABLE orders (
	id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers,
	placed_on TEXT NOT NULL, region TEXT, product TEXT NOT NULL, total REAL NOT NULL
);

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40)
INSERT INTO customers
SELECT i, 'Customer ' || i, iif(i % 9 = 0, NULL, 'c' || i || '@example.com'), iif(i % 4 = 0, 'trade', 'retail') FROM n;

WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300)
INSERT INTO orders
SELECT i, 1 + i * 7 % 40, date('2025-01-01', '+' || (i * 6 / 5) || ' days'),
	CASE WHEN i % 37 = 0 THEN NULL WHEN i % 7 < 3 THEN 'north' WHEN i % 7 < 5 THEN 'south' WHEN i % 7 = 5 THEN 'east' ELSE 'west' END,
	CASE i % 5 WHEN 0 THEN 'grinder' WHEN 1 THEN 'kettle' ELSE 'beans' END,
	iif(i % 97 = 0, -1, 1) * (CASE i % 5 WHEN 0 THEN 120 WHEN 1 THEN 45 ELSE 12 END + i % 4 * 2.5)
FROM n;
