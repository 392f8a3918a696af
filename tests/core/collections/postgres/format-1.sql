CREATE SCHEMA wordkin;
CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;
CREATE TABLE wordkin.collections (
    key bigint NOT NULL,
    name text NOT NULL,
    model text NOT NULL,
    documents bigint DEFAULT 0 NOT NULL,
    change bigint DEFAULT 0 NOT NULL
);
ALTER TABLE wordkin.collections ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME wordkin.collections_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE wordkin.derived (
    key bigint NOT NULL,
    collection bigint NOT NULL,
    kind text NOT NULL,
    recipe text NOT NULL,
    through bigint DEFAULT 0 NOT NULL,
    documents bigint DEFAULT 0 NOT NULL,
    terms bigint DEFAULT 0 NOT NULL,
    moments bytea,
    frame bytea,
    framed_through bigint DEFAULT 0 NOT NULL,
    framed_documents bigint DEFAULT 0 NOT NULL
);
ALTER TABLE ONLY wordkin.derived ALTER COLUMN moments SET STORAGE EXTERNAL;
ALTER TABLE ONLY wordkin.derived ALTER COLUMN frame SET STORAGE EXTERNAL;
ALTER TABLE wordkin.derived ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME wordkin.derived_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE wordkin.documents_1 (
    number bigint NOT NULL,
    id bytea NOT NULL,
    characters integer NOT NULL,
    metadata bytea NOT NULL,
    text bytea NOT NULL
);
CREATE TABLE wordkin.fields_1 (
    number bigint NOT NULL,
    key bigint NOT NULL,
    amount numeric,
    word bytea
);
CREATE TABLE wordkin.format (
    version integer NOT NULL
);
CREATE TABLE wordkin.postings_1 (
    term bigint NOT NULL,
    block bigint NOT NULL,
    documents integer NOT NULL,
    entries bytea NOT NULL
);
CREATE TABLE wordkin.terms_1 (
    number bigint NOT NULL,
    length integer NOT NULL,
    terms bytea NOT NULL
);
CREATE TABLE wordkin.vectors_2 (
    number bigint NOT NULL,
    direction public.halfvec,
    vector bytea NOT NULL
);
INSERT INTO wordkin.collections OVERRIDING SYSTEM VALUE VALUES (1, 'notes', 'format-1', 2, 2);
INSERT INTO wordkin.derived OVERRIDING SYSTEM VALUE VALUES (1, 1, 'terms', '{"tokenizer":{"kind":"words","case":"lower","language":"en","rules":1},"stemmer":"3.1.0","rules":1}', 2, 2, 3, NULL, NULL, 0, 0);
INSERT INTO wordkin.derived OVERRIDING SYSTEM VALUE VALUES (2, 1, 'vectors', 'b05b1367912ab6ee', 2, 2, 0, '\xe8f887ff8d44c83fb0d34f954cfdbc3f889107371a23e1bf0047b1ed47b2863f000000d87857e3bfb0d34f954cfdbc3f4488ba264556be3fd0e20628788dd7bf109d5752495cb3bf00000048a601dbbf889107371a23e1bfd0e20628788dd7bf50feedeab1eef83f00b115a7efd3a73f000000b0763dfc3f0047b1ed47b2863f109d5752495cb3bf00b115a7efd3a73f4034b474c01ac13f000000004030b03f000000d87857e3bf00000048a601dbbf000000b0763dfc3f000000004030b03f0000000000000040', '\xe8f887ff8d44c83fb0d34f954cfdbc3f889107371a23e1bf0047b1ed47b2863f000000d87857e3bfb0d34f954cfdbc3f4488ba264556be3fd0e20628788dd7bf109d5752495cb3bf00000048a601dbbf889107371a23e1bfd0e20628788dd7bf50feedeab1eef83f00b115a7efd3a73f000000b0763dfc3f0047b1ed47b2863f109d5752495cb3bf00b115a7efd3a73f4034b474c01ac13f000000004030b03f000000d87857e3bf00000048a601dbbf000000b0763dfc3f000000004030b03f0000000000000040', 2, 2);
INSERT INTO wordkin.documents_1 VALUES (1, '\x61', 12, '\x7b2279656172223a313936312c2274616773223a5b2278222c747275655d7d', '\x626179206c616e7465726e73');
INSERT INTO wordkin.documents_1 VALUES (2, '\x62', 4, '\x7b7d', '\x706f6e64');
INSERT INTO wordkin.fields_1 VALUES (1, 7264386746678036084, NULL, '\x7378');
INSERT INTO wordkin.fields_1 VALUES (1, 7280676884067649902, 1961, NULL);
INSERT INTO wordkin.fields_1 VALUES (1, 7264386746678036084, NULL, '\x54727565');
INSERT INTO wordkin.format VALUES (1);
INSERT INTO wordkin.postings_1 VALUES (310043621738222588, 0, 1, '\x0100020001000000');
INSERT INTO wordkin.postings_1 VALUES (4826485578006664246, 0, 1, '\x0100020000000000');
INSERT INTO wordkin.postings_1 VALUES (8536496474873479226, 0, 1, '\x0200010000000000');
INSERT INTO wordkin.terms_1 VALUES (1, 2, '\xfc139502087f4d043614a2b60f1ffb42');
INSERT INTO wordkin.terms_1 VALUES (2, 1, '\x3a4035cb50ba7776');
INSERT INTO wordkin.vectors_2 VALUES (1, '[-0,-0,0.2998047,0.95410156]', '\xd3dcb8bee97db7bd6a8b663fee5266be');
INSERT INTO wordkin.vectors_2 VALUES (2, '[-0,0,-0.2998047,0.95410156]', '\x753579beb82daabe014c5d3ff789933e');
SELECT pg_catalog.setval('wordkin.collections_key_seq', 1, true);
SELECT pg_catalog.setval('wordkin.derived_key_seq', 2, true);
ALTER TABLE ONLY wordkin.collections
    ADD CONSTRAINT collections_name_key UNIQUE (name);
ALTER TABLE ONLY wordkin.collections
    ADD CONSTRAINT collections_pkey PRIMARY KEY (key);
ALTER TABLE ONLY wordkin.derived
    ADD CONSTRAINT derived_collection_recipe_key UNIQUE (collection, recipe);
ALTER TABLE ONLY wordkin.derived
    ADD CONSTRAINT derived_pkey PRIMARY KEY (key);
ALTER TABLE ONLY wordkin.documents_1
    ADD CONSTRAINT documents_1_pkey PRIMARY KEY (number);
ALTER TABLE ONLY wordkin.terms_1
    ADD CONSTRAINT terms_1_pkey PRIMARY KEY (number);
ALTER TABLE ONLY wordkin.vectors_2
    ADD CONSTRAINT vectors_2_pkey PRIMARY KEY (number);
CREATE INDEX documents_1_substr_idx ON wordkin.documents_1 USING btree (substr(id, 1, 512));
CREATE INDEX fields_1_key_amount_substr_idx ON wordkin.fields_1 USING btree (key, amount, substr(word, 1, 512));
CREATE INDEX fields_1_number_idx ON wordkin.fields_1 USING btree (number);
CREATE INDEX postings_1_term_block_idx ON wordkin.postings_1 USING btree (term, block);
