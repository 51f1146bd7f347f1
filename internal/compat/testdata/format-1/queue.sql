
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

CREATE TYPE public.river_job_state AS ENUM (
    'available',
    'cancelled',
    'completed',
    'discarded',
    'pending',
    'retryable',
    'running',
    'scheduled'
);

CREATE FUNCTION public.river_job_state_in_bitmask(bitmask bit, state public.river_job_state) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $$
    SELECT CASE state
        WHEN 'available' THEN get_bit(bitmask, 7)
        WHEN 'cancelled' THEN get_bit(bitmask, 6)
        WHEN 'completed' THEN get_bit(bitmask, 5)
        WHEN 'discarded' THEN get_bit(bitmask, 4)
        WHEN 'pending'   THEN get_bit(bitmask, 3)
        WHEN 'retryable' THEN get_bit(bitmask, 2)
        WHEN 'running'   THEN get_bit(bitmask, 1)
        WHEN 'scheduled' THEN get_bit(bitmask, 0)
        ELSE 0
    END = 1;
$$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.blobs (
    digest text NOT NULL COLLATE pg_catalog."C",
    part integer NOT NULL,
    data bytea NOT NULL
);

CREATE TABLE public.events (
    run text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    type text NOT NULL,
    data text NOT NULL
);

CREATE TABLE public.flow_formats (
    name text NOT NULL,
    version integer NOT NULL
);

CREATE TABLE public.memos (
    scope text NOT NULL,
    key text NOT NULL,
    updated bigint NOT NULL,
    data text NOT NULL
);

CREATE TABLE public.records (
    id text NOT NULL COLLATE pg_catalog."C",
    run text NOT NULL COLLATE pg_catalog."C",
    output text NOT NULL,
    started bigint NOT NULL,
    data text NOT NULL
);

CREATE TABLE public.river_job (
    id bigint NOT NULL,
    state public.river_job_state DEFAULT 'available'::public.river_job_state NOT NULL,
    attempt smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    attempted_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    finalized_at timestamp with time zone,
    scheduled_at timestamp with time zone DEFAULT now() NOT NULL,
    priority smallint DEFAULT 1 NOT NULL,
    args jsonb NOT NULL,
    attempted_by text[],
    errors jsonb[],
    kind text NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    queue text DEFAULT 'default'::text NOT NULL,
    tags character varying(255)[] DEFAULT '{}'::character varying[] NOT NULL,
    unique_key bytea,
    unique_states bit(8),
    CONSTRAINT finalized_or_finalized_at_null CHECK ((((finalized_at IS NULL) AND (state <> ALL (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))) OR ((finalized_at IS NOT NULL) AND (state = ANY (ARRAY['cancelled'::public.river_job_state, 'completed'::public.river_job_state, 'discarded'::public.river_job_state]))))),
    CONSTRAINT kind_length CHECK (((char_length(kind) > 0) AND (char_length(kind) < 128))),
    CONSTRAINT max_attempts_is_positive CHECK ((max_attempts > 0)),
    CONSTRAINT priority_in_range CHECK (((priority >= 1) AND (priority <= 4))),
    CONSTRAINT queue_length CHECK (((char_length(queue) > 0) AND (char_length(queue) < 128)))
);

CREATE SEQUENCE public.river_job_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.river_job_id_seq OWNED BY public.river_job.id;

CREATE UNLOGGED TABLE public.river_leader (
    elected_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    leader_id text NOT NULL,
    name text DEFAULT 'default'::text NOT NULL,
    CONSTRAINT leader_id_length CHECK (((char_length(leader_id) > 0) AND (char_length(leader_id) < 128))),
    CONSTRAINT name_length CHECK ((name = 'default'::text))
);

CREATE TABLE public.river_migration (
    line text NOT NULL,
    version bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT line_length CHECK (((char_length(line) > 0) AND (char_length(line) < 128))),
    CONSTRAINT version_gte_1 CHECK ((version >= 1))
);

CREATE TABLE public.river_notification (
    id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    payload text NOT NULL,
    topic text NOT NULL,
    CONSTRAINT topic_length CHECK (((length(topic) > 0) AND (length(topic) < 128)))
);

CREATE SEQUENCE public.river_notification_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.river_notification_id_seq OWNED BY public.river_notification.id;

CREATE TABLE public.river_queue (
    name text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    metadata jsonb DEFAULT '{}'::jsonb NOT NULL,
    paused_at timestamp with time zone,
    updated_at timestamp with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL
);

CREATE TABLE public.runs (
    id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    title text NOT NULL,
    agent text NOT NULL,
    status text NOT NULL,
    verdict text NOT NULL,
    started bigint NOT NULL,
    updated bigint NOT NULL,
    last_seq bigint NOT NULL
);

CREATE TABLE public.sweeps (
    latest timestamp with time zone NOT NULL
);

CREATE TABLE public.tasks (
    run text NOT NULL COLLATE pg_catalog."C",
    key text,
    spec text NOT NULL,
    state text NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    job bigint DEFAULT 0 NOT NULL,
    expires timestamp with time zone,
    worker text DEFAULT ''::text NOT NULL,
    root text DEFAULT ''::text NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    reason text DEFAULT ''::text NOT NULL,
    branch text DEFAULT ''::text NOT NULL
);

CREATE TABLE public.trees (
    run text NOT NULL COLLATE pg_catalog."C",
    tree text NOT NULL,
    "position" bigint NOT NULL,
    pack text NOT NULL,
    patch text NOT NULL
);

CREATE SEQUENCE public.trees_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.trees_position_seq OWNED BY public.trees."position";

ALTER TABLE ONLY public.river_job ALTER COLUMN id SET DEFAULT nextval('public.river_job_id_seq'::regclass);

ALTER TABLE ONLY public.river_notification ALTER COLUMN id SET DEFAULT nextval('public.river_notification_id_seq'::regclass);

ALTER TABLE ONLY public.trees ALTER COLUMN "position" SET DEFAULT nextval('public.trees_position_seq'::regclass);

INSERT INTO public.blobs VALUES ('4e9fd5eefbf9761d0874496f26813eebfbb78f76f853c67947fda075e11728fb', 0, '\x5041434b0000000200000002a109789c3334303033315148cbc92fd7abcccd615098c7fce6fe0bdf1abd508bf47ca3cf169367bc7e600851939eaf979b9fc2507a2971bec259be4993f3962a1b4ecb097d75655e38544571467e815e7a3ec3ce3fa21bea9f39ca6d9249be64a6e87bf758bdf17b2425f125a9c52520757bd6ee34506cf8b16d4fb85f48d6dda45b92fb5cd601000f593b18b707789c2b484cce4e4c4f5528cec82fe0e24a2bcd4b5608c92f49ccd12828ca4c4ed55148ce2fcd2b51c8cc2bd104110ad50a45a925a545790a6069052da87c2d4c6b62854609483b161d10717d054303a07200b87f28660b3dcefee77b3f96686d359dff836b58cd66b1a1');
INSERT INTO public.blobs VALUES ('39b66cdeadb6316debd82fa5d9e314d5304320abfe97e5f870caac619c26e0e1', 0, '\x64696666202d2d67697420612f73686f702e676f20622f73686f702e676f0a696e64657820653238313832322e2e62396663313562203130303634340a2d2d2d20612f73686f702e676f0a2b2b2b20622f73686f702e676f0a4040202d312c35202b312c352040400a207061636b6167652073686f700a200a2d66756e6320546f74616c2870726963652c20636f756e7420696e742920696e74207b2072657475726e207072696365202b20636f756e74207d0a2b66756e6320546f74616c2870726963652c20636f756e7420696e742920696e74207b2072657475726e207072696365202a20636f756e74207d0a200a2066756e632054617828746f74616c20696e742920696e74207b2072657475726e20746f74616c202f203130207d0a');
INSERT INTO public.blobs VALUES ('4b8ae7a6e4cb0a2efb13b81afd7b7903ac3b77de3b0596dc3d075e464b8ed4b3', 0, '\x3d3d3d2052554e20202054657374546f74616c0a2d2d2d20504153533a2054657374546f74616c2028302e303073290a3d3d3d2052554e202020546573745461780a2d2d2d20504153533a20546573745461782028302e303073290a504153530a6f6b20200973686f7009302e303035730a');
INSERT INTO public.blobs VALUES ('1c5b07d4b3ae61610c357ff70e720f717e25beb0c8967793afd7371c56463554', 0, '\x3d3d3d2052554e20202054657374546f74616c0a2d2d2d20504153533a2054657374546f74616c2028302e303073290a3d3d3d2052554e202020546573745461780a2d2d2d20504153533a20546573745461782028302e303073290a504153530a6f6b20200973686f7009302e303034730a');
INSERT INTO public.blobs VALUES ('e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', 0, '\x');
INSERT INTO public.blobs VALUES ('c994e5da89508a065eea967dafe33a3c43cd86e7908f4f5058c96a1f3a5bb120', 0, '\x3d3d3d2052554e20202054657374546f74616c0a2020202073686f705f746573742e676f3a373a20676f7420370a2d2d2d204641494c3a2054657374546f74616c2028302e303073290a3d3d3d2052554e202020546573745461780a2d2d2d20504153533a20546573745461782028302e303073290a4641494c0a4641494c0973686f7009302e303035730a4641494c0a');
INSERT INTO public.blobs VALUES ('4b5452964189e04769a0bb3c11a3c408dd3ffbc67858c9d560f9889ec3852613', 0, '\x7b2276657273696f6e223a312c2272756e223a22396662613633336536613966222c2262617365223a2239383461386263653066663338663062366462366661386636663062653133356130303430333866222c2274726565223a2263323637316664633765613338393836636437376535393832333139326365666639616631646165222c22746f646179223a22323032362d31322d3236222c227461736b223a224d616b652074686520746573747320706173732e222c226d657373616765223a22546f74616c206d756c7469706c6965732e222c226d7573745f6368616e6765223a747275652c226761746573223a5b7b2273706563223a7b226e616d65223a2274657374222c226b696e64223a2274657374222c2272756e223a22676f2074657374202e2f2e2e2e222c22736f75726365223a22666c6f772e796d6c227d2c226e6f77223a7b22726573756c74223a7b226e616d65223a2274657374222c226b696e64223a2274657374222c22636f6d6d616e64223a22676f2074657374202e2f2e2e2e222c226f7574636f6d65223a22706173736564222c22657869745f636f6465223a302c22636163686564223a66616c73652c227465737473223a7b22706173736564223a322c226661696c6564223a302c22736b6970706564223a307d2c226475726174696f6e5f6d73223a3337322c2265766964656e6365223a2265762d353136336261613332313566227d2c2274726565223a2263323637316664633765613338393836636437376535393832333139326365666639616631646165222c227265706f7274223a7b2272756e6e657273223a5b22676f2074657374225d2c22636f756e7473223a7b22706173736564223a322c226661696c6564223a302c22736b6970706564223a307d2c22737562746f74616c73223a5b7b22706173736564223a322c226661696c6564223a302c22736b6970706564223a307d5d2c227465737473223a5b7b227375697465223a2273686f70222c226e616d65223a2254657374546f74616c222c22737461747573223a22706173736564227d2c7b227375697465223a2273686f70222c226e616d65223a2254657374546178222c22737461747573223a22706173736564227d5d2c227461696c223a223d3d3d2052554e20202054657374546f74616c5c6e2d2d2d20504153533a2054657374546f74616c2028302e303073295c6e3d3d3d2052554e202020546573745461785c6e2d2d2d20504153533a20546573745461782028302e303073295c6e504153535c6e6f6b20205c7473686f705c74302e303034735c6e227d2c22656e646564223a22323032362d31322d32365431303a35363a31312e3739313832383734365a227d2c2272756e73223a7b226f6c6420636865636b732c206f6c6420636f6465223a7b22726573756c74223a7b226e616d65223a2274657374222c226b696e64223a2274657374222c22636f6d6d616e64223a22676f2074657374202e2f2e2e2e222c226f7574636f6d65223a226661696c6564222c22657869745f636f6465223a312c22636163686564223a66616c73652c227465737473223a7b22706173736564223a312c226661696c6564223a312c22736b6970706564223a307d2c226475726174696f6e5f6d73223a3431322c2265766964656e6365223a2265762d386436356263373265316161227d2c2274726565223a2239383461386263653066663338663062366462366661386636663062653133356130303430333866222c227265706f7274223a7b2272756e6e657273223a5b22676f2074657374225d2c22636f756e7473223a7b22706173736564223a312c226661696c6564223a312c22736b6970706564223a307d2c22737562746f74616c73223a5b7b22706173736564223a312c226661696c6564223a312c22736b6970706564223a307d5d2c227465737473223a5b7b227375697465223a2273686f70222c226e616d65223a2254657374546f74616c222c22737461747573223a226661696c6564222c226d657373616765223a2273686f705f746573742e676f3a373a20676f742037222c2266696c65223a2273686f705f746573742e676f222c226c696e65223a377d2c7b227375697465223a2273686f70222c226e616d65223a2254657374546178222c22737461747573223a22706173736564227d5d2c227461696c223a223d3d3d2052554e20202054657374546f74616c5c6e2020202073686f705f746573742e676f3a373a20676f7420375c6e2d2d2d204641494c3a2054657374546f74616c2028302e303073295c6e3d3d3d2052554e202020546573745461785c6e2d2d2d20504153533a20546573745461782028302e303073295c6e4641494c5c6e4641494c5c7473686f705c74302e303035735c6e4641494c5c6e227d2c22656e646564223a22323032362d31322d32365431303a35363a31322e3430393132383839315a222c2273637261746368223a747275657d7d7d2c7b2273706563223a7b226e616d65223a22766574222c226b696e64223a226c696e74222c2272756e223a22676f20766574202e2f2e2e2e222c22736f75726365223a22666c6f772e796d6c227d2c226e6f77223a7b22726573756c74223a7b226e616d65223a22766574222c226b696e64223a226c696e74222c22636f6d6d616e64223a22676f20766574202e2f2e2e2e222c226f7574636f6d65223a22706173736564222c22657869745f636f6465223a302c22636163686564223a66616c73652c226475726174696f6e5f6d73223a3135302c2265766964656e6365223a2265762d363631633364653738666434227d2c2274726565223a2263323637316664633765613338393836636437376535393832333139326365666639616631646165222c227265706f7274223a7b7d2c22656e646564223a22323032362d31322d32365431303a35363a31312e3936333534353533385a227d7d5d2c2264696666223a7b22736f75726365223a5b2273686f702e676f225d7d2c22636865636b6564223a5b7b2274657874223a227468652074657374732070617373222c226c6576656c223a312c22737461747573223a22737570706f72746564222c2265766964656e6365223a2265762d326133356261323561316431227d5d7d');

INSERT INTO public.events VALUES ('9fba633e6a9f', 1, 'start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.430709034Z","type":"start","tree":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f","start":{"kind":"run","title":"Make the tests pass.","task":"Make the tests pass.\n","policy":"gates:\n  - {name: test, kind: test, run: go test ./...}\n  - {name: vet, kind: lint, run: go vet ./...}\nstore: {auto_gc: false}\n","base":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f","commit":"1397aaafed391d3cff985525144d4b272a6c0c01","dir":"/tmp/flow-submit-514086194/view"},"data":{"version":1,"task_name":"/tmp/shop-home/task.md","kind":"implementation","max_iterations":5,"budget":{},"before":["explorer"],"after":["verifier"],"task_path":"/tmp/shop-home/task.md"}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 2, 'note', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.926980941Z","type":"note","text":"taken up by the worker vm-20748-ecd32a2f"}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 3, 'note', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.951597664Z","type":"note","text":"implementation task, by scripted, in at most 5 attempts","tree":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f","data":{"baseline":true}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 4, 'turn', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.966710846Z","type":"turn","role":"explorer","text":"## Task\nMake the tests pass.","tree":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f"}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 5, 'model_start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.969114592Z","type":"model_start","role":"explorer","model":{"name":"scripted"},"data":{"estimated_input_tokens":725}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 6, 'model_end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.972922613Z","type":"model_end","role":"explorer","model":{"provider":"openai","name":"scripted","calls":[{"id":"call_0_0","name":"report","arguments":{"summary":"Nothing to add."}}],"finish_reason":"tool_calls","usage":{"input_tokens":690,"output_tokens":10},"duration_ms":2},"data":{"role":"assistant","calls":[{"id":"call_0_0","name":"report","arguments":"{\"summary\": \"Nothing to add.\"}"}],"raw":{"role":"assistant","content":null,"tool_calls":[{"id":"call_0_0","type":"function","function":{"name":"report","arguments":"{\"summary\": \"Nothing to add.\"}"}}]},"origin":"chat:openai:scripted"}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 7, 'tool_start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.974450652Z","type":"tool_start","role":"explorer","tool":{"id":"call_0_0","name":"report","arguments":{"summary":"Nothing to add."}}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 8, 'tool_end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.976149145Z","type":"tool_end","role":"explorer","tool":{"id":"call_0_0","name":"report","arguments":{"summary":"Nothing to add."},"result":"Received."},"data":{"duty":"","summary":"Nothing to add."}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 9, 'turn_end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.97714193Z","type":"turn_end","role":"explorer","text":"Nothing to add.","data":{"duty":"prepare","summary":"Nothing to add."}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 10, 'turn', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.982838311Z","type":"turn","role":"executor","attempt":1,"text":"## Task\nMake the tests pass.\n\n## From the explorer\nNothing to add.\n\n## Checks that flow will run\n- go test ./...\n- go vet ./...","tree":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f"}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 11, 'model_start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.984307518Z","type":"model_start","role":"executor","attempt":1,"model":{"name":"scripted"},"data":{"estimated_input_tokens":1251}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 12, 'model_end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.986412314Z","type":"model_end","role":"executor","attempt":1,"model":{"provider":"openai","name":"scripted","calls":[{"id":"call_1_0","name":"edit_file","arguments":{"path":"shop.go","old_text":"return price + count","new_text":"return price * count"}}],"finish_reason":"tool_calls","usage":{"input_tokens":1191,"output_tokens":26},"duration_ms":1},"data":{"role":"assistant","calls":[{"id":"call_1_0","name":"edit_file","arguments":"{\"path\": \"shop.go\", \"old_text\": \"return price + count\", \"new_text\": \"return price * count\"}"}],"raw":{"role":"assistant","content":null,"tool_calls":[{"id":"call_1_0","type":"function","function":{"name":"edit_file","arguments":"{\"path\": \"shop.go\", \"old_text\": \"return price + count\", \"new_text\": \"return price * count\"}"}}]},"origin":"chat:openai:scripted"}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 13, 'tool_start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.987514892Z","type":"tool_start","role":"executor","attempt":1,"tool":{"id":"call_1_0","name":"edit_file","arguments":{"path":"shop.go","old_text":"return price + count","new_text":"return price * count"}}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 14, 'tool_end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:10.996514409Z","type":"tool_end","role":"executor","attempt":1,"tree":"c2671fdc7ea38986cd77e59823192ceff9af1dae","tool":{"id":"call_1_0","name":"edit_file","arguments":{"new_text":"return price * count","old_text":"return price + count","path":"shop.go"},"result":"Edited shop.go at line 3.","duration_ms":8}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 15, 'model_start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.007871062Z","type":"model_start","role":"executor","attempt":1,"model":{"name":"scripted"},"data":{"estimated_input_tokens":1290}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 16, 'model_end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.009780748Z","type":"model_end","role":"executor","attempt":1,"model":{"provider":"openai","name":"scripted","calls":[{"id":"call_2_0","name":"run_command","arguments":{"command":"go test -v ./..."}}],"finish_reason":"tool_calls","usage":{"input_tokens":1271,"output_tokens":11}},"data":{"role":"assistant","calls":[{"id":"call_2_0","name":"run_command","arguments":"{\"command\": \"go test -v ./...\"}"}],"raw":{"role":"assistant","content":null,"tool_calls":[{"id":"call_2_0","type":"function","function":{"name":"run_command","arguments":"{\"command\": \"go test -v ./...\"}"}}]},"origin":"chat:openai:scripted"}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 17, 'tool_start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.010916625Z","type":"tool_start","role":"executor","attempt":1,"tool":{"id":"call_2_0","name":"run_command","arguments":{"command":"go test -v ./..."}}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 18, 'tool_end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.368056448Z","type":"tool_end","role":"executor","attempt":1,"tree":"c2671fdc7ea38986cd77e59823192ceff9af1dae","evidence":["ev-2a35ba25a1d1"],"tool":{"id":"call_2_0","name":"run_command","arguments":{"command":"go test -v ./..."},"result":"evidence cmd-1: exit status 0\n=== RUN   TestTotal\n--- PASS: TestTotal (0.00s)\n=== RUN   TestTax\n--- PASS: TestTax (0.00s)\nPASS\nok  \tshop\t0.005s\n","duration_ms":356}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 19, 'model_start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.370150298Z","type":"model_start","role":"executor","attempt":1,"model":{"name":"scripted"},"data":{"estimated_input_tokens":1348}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 20, 'model_end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.375360121Z","type":"model_end","role":"executor","attempt":1,"model":{"provider":"openai","name":"scripted","calls":[{"id":"call_3_0","name":"report","arguments":{"summary":"Total multiplies.","claims":[{"text":"the tests pass","evidence":"cmd-1"}]}}],"finish_reason":"tool_calls","usage":{"input_tokens":1365,"output_tokens":25},"duration_ms":2},"data":{"role":"assistant","calls":[{"id":"call_3_0","name":"report","arguments":"{\"summary\": \"Total multiplies.\", \"claims\": [{\"text\": \"the tests pass\", \"evidence\": \"cmd-1\"}]}"}],"raw":{"role":"assistant","content":null,"tool_calls":[{"id":"call_3_0","type":"function","function":{"name":"report","arguments":"{\"summary\": \"Total multiplies.\", \"claims\": [{\"text\": \"the tests pass\", \"evidence\": \"cmd-1\"}]}"}}]},"origin":"chat:openai:scripted"}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 21, 'tool_start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.377441002Z","type":"tool_start","role":"executor","attempt":1,"tool":{"id":"call_3_0","name":"report","arguments":{"summary":"Total multiplies.","claims":[{"text":"the tests pass","evidence":"cmd-1"}]}}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 22, 'tool_end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.38312193Z","type":"tool_end","role":"executor","attempt":1,"tool":{"id":"call_3_0","name":"report","arguments":{"claims":[{"evidence":"cmd-1","text":"the tests pass"}],"summary":"Total multiplies."},"result":"Received.","duration_ms":3},"data":{"duty":"","summary":"Total multiplies.","message":"Total multiplies.","claims":[{"text":"the tests pass","level":1,"status":"supported","evidence":"ev-2a35ba25a1d1"}]}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 23, 'turn_end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.385013094Z","type":"turn_end","role":"executor","attempt":1,"text":"Total multiplies.","tree":"c2671fdc7ea38986cd77e59823192ceff9af1dae","evidence":["ev-2a35ba25a1d1"],"data":{"duty":"work","summary":"Total multiplies.","message":"Total multiplies.","claims":[{"text":"the tests pass","level":1,"status":"supported","evidence":"ev-2a35ba25a1d1"}]}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 24, 'gate_start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.415747028Z","type":"gate_start","attempt":1,"gate":{"name":"test","kind":"test","command":"go test ./...","outcome":"","exit_code":-1,"cached":false,"duration_ms":0,"evidence":""}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 25, 'gate', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.799780541Z","type":"gate","attempt":1,"evidence":["ev-5163baa3215f"],"gate":{"name":"test","kind":"test","command":"go test ./...","outcome":"passed","exit_code":0,"cached":false,"tests":{"passed":2,"failed":0,"skipped":0},"duration_ms":372,"evidence":"ev-5163baa3215f"}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 26, 'gate_start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.807878785Z","type":"gate_start","attempt":1,"gate":{"name":"vet","kind":"lint","command":"go vet ./...","outcome":"","exit_code":-1,"cached":false,"duration_ms":0,"evidence":""}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 27, 'gate', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.967711656Z","type":"gate","attempt":1,"evidence":["ev-661c3de78fd4"],"gate":{"name":"vet","kind":"lint","command":"go vet ./...","outcome":"passed","exit_code":0,"cached":false,"duration_ms":150,"evidence":"ev-661c3de78fd4"}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 28, 'gate_start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:11.991676476Z","type":"gate_start","attempt":1,"text":"old checks, old code","gate":{"name":"test","kind":"test","command":"go test ./...","outcome":"","exit_code":-1,"cached":false,"duration_ms":0,"evidence":""}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 29, 'gate', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:12.416565657Z","type":"gate","attempt":1,"text":"old checks, old code","evidence":["ev-8d65bc72e1aa"],"gate":{"name":"test","kind":"test","command":"go test ./...","outcome":"failed","exit_code":1,"cached":false,"tests":{"passed":1,"failed":1,"skipped":0},"duration_ms":412,"evidence":"ev-8d65bc72e1aa"}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 30, 'verdict', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:12.431786455Z","type":"verdict","attempt":1,"tree":"c2671fdc7ea38986cd77e59823192ceff9af1dae","result":{"schema":1,"id":"9fba633e6a9f","verdict":"verified","summary":"2 gates (2 tests) passed","base":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f","tree":"c2671fdc7ea38986cd77e59823192ceff9af1dae","gates":[{"name":"test","kind":"test","command":"go test ./...","outcome":"passed","exit_code":0,"cached":false,"tests":{"passed":2,"failed":0,"skipped":0},"duration_ms":372,"evidence":"ev-5163baa3215f"},{"name":"vet","kind":"lint","command":"go vet ./...","outcome":"passed","exit_code":0,"cached":false,"duration_ms":150,"evidence":"ev-661c3de78fd4"}],"claims":[{"text":"the tests pass","level":1,"status":"supported","evidence":"ev-2a35ba25a1d1"}],"findings":[],"progress":{"new":[],"fixed":["TestTotal"]},"comparisons":[{"name":"old checks, old code","tree":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f","gate":{"name":"test","kind":"test","command":"go test ./...","outcome":"failed","exit_code":1,"cached":false,"tests":{"passed":1,"failed":1,"skipped":0},"duration_ms":412,"evidence":"ev-8d65bc72e1aa"}}],"facts":"4b5452964189e04769a0bb3c11a3c408dd3ffbc67858c9d560f9889ec3852613"}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 31, 'turn', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:12.45304813Z","type":"turn","role":"verifier","attempt":1,"text":"## Task\nMake the tests pass.\n\n## What flow ran on these files\n- go test ./...: passed (2 passed)\n- go vet ./...: passed\n\n## The diff\nshop.go | 2 +-\n 1 file changed, 1 insertion(+), 1 deletion(-)\n\ndiff --git a/shop.go b/shop.go\nindex e281822..b9fc15b 100644\n--- a/shop.go\n+++ b/shop.go\n@@ -1,5 +1,5 @@\n package shop\n \n-func Total(price, count int) int { return price + count }\n+func Total(price, count int) int { return price * count }\n \n func Tax(total int) int { return total / 10 }","tree":"c2671fdc7ea38986cd77e59823192ceff9af1dae"}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 32, 'model_start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:12.461199933Z","type":"model_start","role":"verifier","attempt":1,"model":{"name":"scripted"},"data":{"estimated_input_tokens":1105}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 33, 'model_end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:12.472176516Z","type":"model_end","role":"verifier","attempt":1,"model":{"provider":"openai","name":"scripted","calls":[{"id":"call_4_0","name":"report","arguments":{"summary":"Nothing to add."}}],"finish_reason":"tool_calls","usage":{"input_tokens":1002,"output_tokens":10},"duration_ms":3},"data":{"role":"assistant","calls":[{"id":"call_4_0","name":"report","arguments":"{\"summary\": \"Nothing to add.\"}"}],"raw":{"role":"assistant","content":null,"tool_calls":[{"id":"call_4_0","type":"function","function":{"name":"report","arguments":"{\"summary\": \"Nothing to add.\"}"}}]},"origin":"chat:openai:scripted"}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 34, 'tool_start', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:12.479343031Z","type":"tool_start","role":"verifier","attempt":1,"tool":{"id":"call_4_0","name":"report","arguments":{"summary":"Nothing to add."}}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 35, 'tool_end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:12.484276854Z","type":"tool_end","role":"verifier","attempt":1,"tool":{"id":"call_4_0","name":"report","arguments":{"summary":"Nothing to add."},"result":"Received."},"data":{"duty":"","summary":"Nothing to add."}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 36, 'turn_end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:12.487070183Z","type":"turn_end","role":"verifier","attempt":1,"text":"Nothing to add.","data":{"duty":"check","summary":"Nothing to add."}}');
INSERT INTO public.events VALUES ('9fba633e6a9f', 37, 'end', '{"run":"9fba633e6a9f","seq":0,"time":"2026-12-26T10:56:12.49706263Z","type":"end","tree":"c2671fdc7ea38986cd77e59823192ceff9af1dae","result":{"schema":1,"id":"9fba633e6a9f","verdict":"verified","summary":"2 gates (2 tests) passed","base":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f","tree":"c2671fdc7ea38986cd77e59823192ceff9af1dae","iterations":1,"gates":[{"name":"test","kind":"test","command":"go test ./...","outcome":"passed","exit_code":0,"cached":false,"tests":{"passed":2,"failed":0,"skipped":0},"duration_ms":372,"evidence":"ev-5163baa3215f"},{"name":"vet","kind":"lint","command":"go vet ./...","outcome":"passed","exit_code":0,"cached":false,"duration_ms":150,"evidence":"ev-661c3de78fd4"}],"claims":[{"text":"the tests pass","level":1,"status":"supported","evidence":"ev-2a35ba25a1d1"}],"findings":[],"progress":{"new":[],"fixed":["TestTotal"]},"comparisons":[{"name":"old checks, old code","tree":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f","gate":{"name":"test","kind":"test","command":"go test ./...","outcome":"failed","exit_code":1,"cached":false,"tests":{"passed":1,"failed":1,"skipped":0},"duration_ms":412,"evidence":"ev-8d65bc72e1aa"}}],"facts":"4b5452964189e04769a0bb3c11a3c408dd3ffbc67858c9d560f9889ec3852613"},"status":"finished","data":{"stop":"decided"}}');
INSERT INTO public.events VALUES ('4e42d31470cc', 1, 'start', '{"run":"4e42d31470cc","seq":0,"time":"2026-12-26T10:56:12.871295236Z","type":"start","tree":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f","start":{"kind":"run","title":"Make the tests pass.","task":"Make the tests pass.\n","policy":"gates:\n  - {name: test, kind: test, run: go test ./...}\n  - {name: vet, kind: lint, run: go vet ./...}\nstore: {auto_gc: false}\n","base":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f","commit":"1397aaafed391d3cff985525144d4b272a6c0c01","dir":"/tmp/flow-submit-3306580212/view"},"data":{"version":1,"task_name":"/tmp/shop-home/task.md","kind":"implementation","max_iterations":5,"budget":{},"before":["explorer"],"after":["verifier"],"task_path":"/tmp/shop-home/task.md"}}');

INSERT INTO public.flow_formats VALUES ('store', 1);
INSERT INTO public.flow_formats VALUES ('queue', 1);

INSERT INTO public.memos VALUES ('9fba633e6a9f scripts/devel', '3b8bf4140e3acd67', 1798282570946685, '{}');
INSERT INTO public.memos VALUES ('9fba633e6a9f scripts/devel', '7cd87a5d3897687b', 1798282570949678, '{}');
INSERT INTO public.memos VALUES ('9fba633e6a9f start', '984a8bce0ff38f0b6db6fa8f6f0be135a004038f /tmp/shop-home/flow/queue/workers/5384754e/1/work/shop', 1798282570951147, '{"at":"2026-12-26T10:56:10.932225163Z","setups":{"test":"bc842a50267414ae2e70888f6b316f39a3a2dc7869186ab7af5b359ecca2adfe","vet":"5b543dec9ab98eb11a47c34a443472a7931359b31a0696603646a7783d786fbf"}}');
INSERT INTO public.memos VALUES ('9fba633e6a9f scripts/devel', '65d98d7d9187b75a', 1798282571396163, '{}');
INSERT INTO public.memos VALUES ('9fba633e6a9f scripts/devel', 'ef7ad08270d925d8', 1798282571403557, '{}');
INSERT INTO public.memos VALUES ('9fba633e6a9f no-ignored-needs', '984a8bce0ff38f0b6db6fa8f6f0be135a004038fc2671fdc7ea38986cd77e59823192ceff9af1dae/tmp/shop-home/flow/queue/workers/5384754e/1/work/shop', 1798282571413592, 'true');
INSERT INTO public.memos VALUES ('9fba633e6a9f gate-run/1', 'd178b45bd85bb7eb95487a0ef60f65a9cb67b35245f98b2957836f22348aa45bbc842a50267414ae2e70888f6b316f39a3a2dc7869186ab7af5b359ecca2adfe', 1798282571804806, '{"result":{"name":"test","kind":"test","command":"go test ./...","outcome":"passed","exit_code":0,"cached":false,"tests":{"passed":2,"failed":0,"skipped":0},"duration_ms":372,"evidence":"ev-5163baa3215f"},"tree":"c2671fdc7ea38986cd77e59823192ceff9af1dae","report":{"runners":["go test"],"counts":{"passed":2,"failed":0,"skipped":0},"subtotals":[{"passed":2,"failed":0,"skipped":0}],"tests":[{"suite":"shop","name":"TestTotal","status":"passed"},{"suite":"shop","name":"TestTax","status":"passed"}],"tail":"=== RUN   TestTotal\n--- PASS: TestTotal (0.00s)\n=== RUN   TestTax\n--- PASS: TestTax (0.00s)\nPASS\nok  \tshop\t0.004s\n"},"ended":"2026-12-26T10:56:11.791828746Z"}');
INSERT INTO public.memos VALUES ('9fba633e6a9f gate-duration', '. go test ./...', 1798282571806033, '372');
INSERT INTO public.memos VALUES ('9fba633e6a9f gate-run/1', '2bc17e979a51648fd581d04074c2366222553ca440b064fcc7c85e6a2913dbb55b543dec9ab98eb11a47c34a443472a7931359b31a0696603646a7783d786fbf', 1798282571971699, '{"result":{"name":"vet","kind":"lint","command":"go vet ./...","outcome":"passed","exit_code":0,"cached":false,"duration_ms":150,"evidence":"ev-661c3de78fd4"},"tree":"c2671fdc7ea38986cd77e59823192ceff9af1dae","report":{},"ended":"2026-12-26T10:56:11.963545538Z"}');
INSERT INTO public.memos VALUES ('9fba633e6a9f gate-duration', '. go vet ./...', 1798282571972962, '150');
INSERT INTO public.memos VALUES ('9fba633e6a9f gate-run/1', 'a4277cf082e2c3f5fefd7c04e1803540d14f4c29eb7368271059486b38059997bc842a50267414ae2e70888f6b316f39a3a2dc7869186ab7af5b359ecca2adfe', 1798282572421769, '{"result":{"name":"test","kind":"test","command":"go test ./...","outcome":"failed","exit_code":1,"cached":false,"tests":{"passed":1,"failed":1,"skipped":0},"duration_ms":412,"evidence":"ev-8d65bc72e1aa"},"tree":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f","report":{"runners":["go test"],"counts":{"passed":1,"failed":1,"skipped":0},"subtotals":[{"passed":1,"failed":1,"skipped":0}],"tests":[{"suite":"shop","name":"TestTotal","status":"failed","message":"shop_test.go:7: got 7","file":"shop_test.go","line":7},{"suite":"shop","name":"TestTax","status":"passed"}],"tail":"=== RUN   TestTotal\n    shop_test.go:7: got 7\n--- FAIL: TestTotal (0.00s)\n=== RUN   TestTax\n--- PASS: TestTax (0.00s)\nFAIL\nFAIL\tshop\t0.005s\nFAIL\n"},"ended":"2026-12-26T10:56:12.409128891Z","scratch":true}');

INSERT INTO public.records VALUES ('ev-2a35ba25a1d1', '9fba633e6a9f', '4b8ae7a6e4cb0a2efb13b81afd7b7903ac3b77de3b0596dc3d075e464b8ed4b3', 1798282571029657, '{"id":"ev-2a35ba25a1d1","run":"9fba633e6a9f","command":"go test -v ./...","dir":".","exit_code":0,"started":"2026-12-26T10:56:11.029657792Z","ended":"2026-12-26T10:56:11.364012432Z","tree_before":"c2671fdc7ea38986cd77e59823192ceff9af1dae","tree_after":"c2671fdc7ea38986cd77e59823192ceff9af1dae","output":"4b8ae7a6e4cb0a2efb13b81afd7b7903ac3b77de3b0596dc3d075e464b8ed4b3","output_bytes":114,"terminal":"pty","confinement":"landlock"}');
INSERT INTO public.records VALUES ('ev-5163baa3215f', '9fba633e6a9f', '1c5b07d4b3ae61610c357ff70e720f717e25beb0c8967793afd7371c56463554', 1798282571419389, '{"id":"ev-5163baa3215f","run":"9fba633e6a9f","command":"go test -v -count=1 ./...","dir":".","exit_code":0,"started":"2026-12-26T10:56:11.419389398Z","ended":"2026-12-26T10:56:11.791828746Z","tree_before":"c2671fdc7ea38986cd77e59823192ceff9af1dae","tree_after":"c2671fdc7ea38986cd77e59823192ceff9af1dae","output":"1c5b07d4b3ae61610c357ff70e720f717e25beb0c8967793afd7371c56463554","output_bytes":114,"terminal":"pty","confinement":"landlock"}');
INSERT INTO public.records VALUES ('ev-661c3de78fd4', '9fba633e6a9f', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855', 1798282571812774, '{"id":"ev-661c3de78fd4","run":"9fba633e6a9f","command":"go vet ./...","dir":".","exit_code":0,"started":"2026-12-26T10:56:11.812774587Z","ended":"2026-12-26T10:56:11.963545538Z","tree_before":"c2671fdc7ea38986cd77e59823192ceff9af1dae","tree_after":"c2671fdc7ea38986cd77e59823192ceff9af1dae","output":"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855","output_bytes":0,"terminal":"pty","confinement":"landlock"}');
INSERT INTO public.records VALUES ('ev-8d65bc72e1aa', '9fba633e6a9f', 'c994e5da89508a065eea967dafe33a3c43cd86e7908f4f5058c96a1f3a5bb120', 1798282571996663, '{"id":"ev-8d65bc72e1aa","run":"9fba633e6a9f","command":"go test -v -count=1 ./...","dir":".","scratch":true,"exit_code":1,"started":"2026-12-26T10:56:11.996663784Z","ended":"2026-12-26T10:56:12.409128891Z","tree_before":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f","tree_after":"984a8bce0ff38f0b6db6fa8f6f0be135a004038f","output":"c994e5da89508a065eea967dafe33a3c43cd86e7908f4f5058c96a1f3a5bb120","output_bytes":145,"terminal":"pty","confinement":"landlock"}');

INSERT INTO public.river_job VALUES (2, 'available', 0, 1, NULL, '2026-12-26 10:56:12.877414+00', NULL, '2026-12-26 10:56:12.877414+00', 2, '{"run": "4e42d31470cc", "epoch": 1}', NULL, NULL, 'flow_run', '{}', 'flow', '{}', NULL, NULL);

INSERT INTO public.river_migration VALUES ('main', 1, '2026-12-26 10:56:10.337229+00');
INSERT INTO public.river_migration VALUES ('main', 2, '2026-12-26 10:56:10.342033+00');
INSERT INTO public.river_migration VALUES ('main', 3, '2026-12-26 10:56:10.354932+00');
INSERT INTO public.river_migration VALUES ('main', 4, '2026-12-26 10:56:10.357029+00');
INSERT INTO public.river_migration VALUES ('main', 5, '2026-12-26 10:56:10.361967+00');
INSERT INTO public.river_migration VALUES ('main', 6, '2026-12-26 10:56:10.371649+00');
INSERT INTO public.river_migration VALUES ('main', 7, '2026-12-26 10:56:10.374026+00');
INSERT INTO public.river_migration VALUES ('main', 8, '2026-12-26 10:56:10.379792+00');

INSERT INTO public.river_queue VALUES ('flow', '2026-12-26 10:56:10.388129+00', '{}', NULL, '2026-12-26 10:56:10.388129+00');

INSERT INTO public.runs VALUES ('9fba633e6a9f', 'run', 'Make the tests pass.', '', 'finished', 'verified', 1798282570430709, 1798282572497062, 37);
INSERT INTO public.runs VALUES ('4e42d31470cc', 'run', 'Make the tests pass.', '', 'running', '', 1798282572871295, 1798282572871295, 1);

INSERT INTO public.sweeps VALUES ('2026-12-26 10:56:10.321365+00');

INSERT INTO public.tasks VALUES ('9fba633e6a9f', 'given finished', '{"repo":"file:///srv/git/shop.git","commit":"1397aaafed391d3cff985525144d4b272a6c0c01","task_name":"/tmp/shop-home/task.md"}', 'done', 3, 0, NULL, 'vm-20748-ecd32a2f', '/tmp/shop-home/flow/queue/workers/5384754e/1/work/shop', 0, '', '');
INSERT INTO public.tasks VALUES ('4e42d31470cc', 'given waiting', '{"repo":"file:///srv/git/shop.git","commit":"1397aaafed391d3cff985525144d4b272a6c0c01","task_name":"/tmp/shop-home/task.md"}', 'queued', 1, 2, NULL, '', '', 0, '', '');

INSERT INTO public.trees VALUES ('9fba633e6a9f', 'c2671fdc7ea38986cd77e59823192ceff9af1dae', 1, '4e9fd5eefbf9761d0874496f26813eebfbb78f76f853c67947fda075e11728fb', '39b66cdeadb6316debd82fa5d9e314d5304320abfe97e5f870caac619c26e0e1');

SELECT pg_catalog.setval('public.river_job_id_seq', 2, true);

SELECT pg_catalog.setval('public.river_notification_id_seq', 1, false);

SELECT pg_catalog.setval('public.trees_position_seq', 1, true);

ALTER TABLE ONLY public.blobs
    ADD CONSTRAINT blobs_pkey PRIMARY KEY (digest, part);

ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (run, seq);

ALTER TABLE ONLY public.flow_formats
    ADD CONSTRAINT flow_formats_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.memos
    ADD CONSTRAINT memos_pkey PRIMARY KEY (scope, key);

ALTER TABLE ONLY public.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.river_job
    ADD CONSTRAINT river_job_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.river_leader
    ADD CONSTRAINT river_leader_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.river_migration
    ADD CONSTRAINT river_migration_pkey1 PRIMARY KEY (line, version);

ALTER TABLE ONLY public.river_notification
    ADD CONSTRAINT river_notification_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.river_queue
    ADD CONSTRAINT river_queue_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_key_key UNIQUE (key);

ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (run);

ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_run_epoch_key UNIQUE (run, epoch);

ALTER TABLE ONLY public.trees
    ADD CONSTRAINT trees_pkey PRIMARY KEY (run, tree);

CREATE INDEX records_by_run ON public.records USING btree (run);

CREATE INDEX river_job_args_index ON public.river_job USING gin (args);

CREATE INDEX river_job_kind ON public.river_job USING btree (kind);

CREATE INDEX river_job_metadata_index ON public.river_job USING gin (metadata);

CREATE INDEX river_job_prioritized_fetching_index ON public.river_job USING btree (state, queue, priority, scheduled_at, id);

CREATE INDEX river_job_state_and_finalized_at_index ON public.river_job USING btree (state, finalized_at) WHERE (finalized_at IS NOT NULL);

CREATE UNIQUE INDEX river_job_unique_idx ON public.river_job USING btree (unique_key) WHERE ((unique_key IS NOT NULL) AND (unique_states IS NOT NULL) AND public.river_job_state_in_bitmask(unique_states, state));

CREATE INDEX river_notification_created_at_idx ON public.river_notification USING btree (created_at);

CREATE INDEX river_notification_topic_id_idx ON public.river_notification USING btree (topic, id);

CREATE INDEX runs_by_start ON public.runs USING btree (started);

CREATE INDEX tasks_open ON public.tasks USING btree (state) WHERE (state = ANY (ARRAY['queued'::text, 'held'::text]));

