BEGIN TRANSACTION;
CREATE TABLE precedent_inbox (
	number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	queue TEXT NOT NULL, 
	accepted_at DOUBLE NOT NULL, 
	job TEXT NOT NULL
);
INSERT INTO "precedent_inbox" VALUES(4,'live',1.7987072727476668358e+09,'{"id":"review-1-3-745e9894c684a91c","task":{"project":1,"occasion":"","iid":3,"kind":"review","head":"","replaces":"","again":false,"not_before":0.0},"attempt":1,"place":null,"not_before":0.0,"accepted_at":1798707272.7476668,"times_put_off":0,"stops":[]}');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('precedent_inbox',4);
COMMIT;
