BEGIN TRANSACTION;
CREATE TABLE precedent_inbox (
	number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	queue TEXT NOT NULL, 
	accepted_at DOUBLE NOT NULL, 
	job TEXT NOT NULL
);
INSERT INTO "precedent_inbox" VALUES(4,'live',1.79822025631263589856e+09,'{"id":"review-1-3-745e9894c684a91c","task":{"project":1,"occasion":"","iid":3,"kind":"review","head":"","replaces":"","again":false,"not_before":0.0},"attempt":1,"place":null,"not_before":0.0,"accepted_at":1798220256.312636,"times_put_off":0}');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('precedent_inbox',4);
COMMIT;
