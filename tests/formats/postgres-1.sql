SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA swarms_room;
CREATE FUNCTION swarms_room.append(room_name text, batch json, once boolean) RETURNS SETOF bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    newest bigint;
    message swarms_room.messages;
BEGIN
    INSERT INTO swarms_room.rooms (name) VALUES (room_name) ON CONFLICT DO NOTHING;
    SELECT last_place INTO newest FROM swarms_room.rooms WHERE name = room_name FOR UPDATE;
    FOR message IN SELECT * FROM json_populate_recordset(NULL::swarms_room.messages, batch) LOOP
        IF once AND EXISTS (SELECT FROM swarms_room.messages WHERE text_digest = message.text_digest) THEN
            RETURN NEXT NULL;
            CONTINUE;
        END IF;
        message.room := room_name;
        message.place := newest + 1;
        INSERT INTO swarms_room.messages VALUES (message.*) ON CONFLICT (id_digest) DO NOTHING;
        IF FOUND THEN
            newest := message.place;
            RETURN NEXT newest;
        ELSE
            RETURN NEXT NULL;
        END IF;
    END LOOP;
    UPDATE swarms_room.rooms SET last_place = newest WHERE name = room_name;
    PERFORM pg_notify('swarms_room_stored', room_name);
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE swarms_room.format (
    version integer NOT NULL
);
CREATE UNLOGGED TABLE swarms_room.leases (
    key_digest bytea NOT NULL,
    holder_digest bytea NOT NULL,
    expires timestamp with time zone NOT NULL
);
CREATE TABLE swarms_room.messages (
    room text NOT NULL COLLATE pg_catalog."C",
    place bigint NOT NULL,
    tag text NOT NULL,
    "time" double precision NOT NULL,
    agent_name text NOT NULL,
    content bytea NOT NULL,
    fields text NOT NULL,
    id_digest bytea,
    text_digest bytea NOT NULL,
    folded_name text NOT NULL,
    folded_content text NOT NULL
);
CREATE TABLE swarms_room.records (
    place bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    value text NOT NULL
);
ALTER TABLE swarms_room.records ALTER COLUMN place ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME swarms_room.records_place_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE swarms_room.rooms (
    name text NOT NULL COLLATE pg_catalog."C",
    last_place bigint DEFAULT 0 NOT NULL
);
CREATE UNLOGGED TABLE swarms_room.signals (
    room text NOT NULL COLLATE pg_catalog."C",
    key_digest bytea NOT NULL,
    started timestamp with time zone NOT NULL,
    expires timestamp with time zone NOT NULL,
    fields text NOT NULL,
    text bytea NOT NULL,
    chars integer NOT NULL
);
INSERT INTO swarms_room.format VALUES (1);
INSERT INTO swarms_room.messages VALUES ('support', 1, '5ef37015', 1700000000, 'Ana', '\x48656c6c6f', '{"id":"a","kind":"person"}', '\x1b46826b62a908323db663f41f9f4450', '\xcb9179d05ea71aa5d352636ba228660d', 'ana', 'hello');
INSERT INTO swarms_room.messages VALUES ('support', 2, '844034e5', 1700000001.5, 'Bot', '\xe4b896e7958c00', '{"id":"b","kind":"agent","run_by":"Ana","run_id":"run","reply_to":"a","hops":1,"quiet":true,"usage":{"model":"m","input_tokens":3,"output_tokens":4,"cost":null,"seconds":null}}', '\x12ef8ec3aa7e759d40614cf0f6b2463d', '\xce5552424d6911890fc4934952f8368a', 'bot', '世界␀');
INSERT INTO swarms_room.records OVERRIDING SYSTEM VALUE VALUES (1, 'key', 'value');
INSERT INTO swarms_room.rooms VALUES ('support', 2);
SELECT pg_catalog.setval('swarms_room.records_place_seq', 1, true);
ALTER TABLE ONLY swarms_room.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (key_digest);
ALTER TABLE ONLY swarms_room.messages
    ADD CONSTRAINT messages_id_digest_key UNIQUE (id_digest);
ALTER TABLE ONLY swarms_room.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (room, place);
ALTER TABLE ONLY swarms_room.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (key);
ALTER TABLE ONLY swarms_room.rooms
    ADD CONSTRAINT rooms_pkey PRIMARY KEY (name);
ALTER TABLE ONLY swarms_room.signals
    ADD CONSTRAINT signals_pkey PRIMARY KEY (room, key_digest);
CREATE INDEX messages_text_digest_idx ON swarms_room.messages USING btree (text_digest);
