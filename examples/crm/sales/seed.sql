-- Invented companies and people.
CREATE TABLE customers (
    id         INTEGER PRIMARY KEY,
    name       TEXT NOT NULL,
    local_name TEXT,
    contact    TEXT NOT NULL,
    email      TEXT NOT NULL,
    status     TEXT NOT NULL CHECK (status IN ('active', 'inactive'))
);

CREATE TABLE deals (
    id          INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers,
    title       TEXT NOT NULL,
    stage       TEXT NOT NULL CHECK (stage IN ('lead', 'proposal', 'negotiation', 'won', 'lost')),
    value_usd   INTEGER NOT NULL
);

INSERT INTO customers VALUES
    (101, 'BioTech IL', 'ביוטק ישראל', 'נועה לוי', 'noa@biotech-il.example', 'active'),
    (102, 'Al Noor Logistics', 'النور للخدمات اللوجستية', 'ليلى حداد', 'layla@alnoor.example', 'active'),
    (103, 'Pars Software', 'نرم‌افزار پارس', 'دارا کریمی', 'dara@pars-software.example', 'active'),
    (104, 'Harbor Foods', NULL, 'Sam Okafor', 'sam@harbor-foods.example', 'active'),
    (105, 'Harbor Freight Lines', NULL, 'Ines Duarte', 'ines@harbor-lines.example', 'inactive');

INSERT INTO deals VALUES
    (1, 101, 'Lab automation rollout', 'negotiation', 120000),
    (2, 101, 'חידוש רישיון שנתי', 'proposal', 45000),
    (3, 101, 'Pilot', 'won', 8000),
    (4, 102, 'نظام تتبع الشحنات', 'proposal', 76000),
    (5, 102, 'Warehouse scanners', 'lost', 19000),
    (6, 103, 'پشتیبانی سالانه', 'negotiation', 32000),
    (7, 103, 'Team training', 'lead', 6500),
    (8, 104, 'Cold chain sensors', 'won', 54000);
