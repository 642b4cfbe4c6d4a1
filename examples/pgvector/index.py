"""`index.py` brings a pgvector table in step with a corpus, and `index.py ACCESS QUESTION` searches it."""

import os
import sys

import psycopg
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession, SessionOptions
from psycopg.types.json import Jsonb
from tokenizers import Tokenizer

MODEL, CORPUS, CONSUMER = "Xenova/all-MiniLM-L6-v2", "default", "pgvector"
MAX_TOKENS, BATCH = 256, 64  # What the model reads of a text, and how many vectors are committed at a time.
TABLES = """
create extension if not exists vector;
create table if not exists embeddings (embed_sha256 text primary key, embedding vector(384));
create table if not exists passages (id text primary key, link text, text text, labels jsonb, embed_sha256 text)
"""
UNEMBEDDED = """
select distinct embed_sha256, embed_text from batch b
where op = 'upsert' and not exists (select from embeddings where embed_sha256 = b.embed_sha256)
"""
APPLY = """
delete from passages where id in (select id from batch);
insert into passages select id, link, text, labels, embed_sha256 from batch where op = 'upsert';
delete from embeddings e where not exists (select from passages where embed_sha256 = e.embed_sha256)
"""
# Reciprocal rank fusion: a passage scores by its place in each of the two rankings.
FUSED = """
with by_words as (
    select id, rank() over (order by score desc) as place
    from pgtrawl.search(%(corpus)s, %(question)s, %(labels)s, 50)
), by_meaning as (
    select id, rank() over (order by embedding <=> %(vector)s::vector) as place
    from passages join embeddings using (embed_sha256) where labels @> %(labels)s order by place limit 50
)
select link, text from (table by_words union all table by_meaning) ranked join passages using (id)
group by passages.id order by sum(1.0 / (60 + place)) desc, passages.id limit 3
"""
options = SessionOptions()
options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # Postgres may need the other cores.
model = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)
tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
tokenizer.no_padding()
tokenizer.enable_truncation(MAX_TOKENS)


def embed(text: str) -> list[float]:
    tokens = tokenizer.encode(text)
    inputs = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
    return list(model.run(None, {name: [row] for name, row in inputs.items()})[0][0].mean(axis=0).tolist())


def embed_missing(db: psycopg.Connection) -> int:
    """Commits as it goes, so a run that is stopped keeps its vectors."""
    missing = db.execute(UNEMBEDDED).fetchall()
    if cut := sum(bool(tokenizer.encode(text).overflowing) for _, text in missing):
        advice = f"ingest with --chunk-tokens {MAX_TOKENS} and the model's --tokenizer"
        print(f"warning: the model reads only the start of {cut} chunks; {advice}", file=sys.stderr)
    for start in range(0, len(missing), BATCH):
        vectors = [(key, embed(text)) for key, text in missing[start : start + BATCH]]
        db.cursor().executemany("insert into embeddings values (%s, %s::real[])", vectors)
        print(f"embedded {start + len(vectors)} of {len(missing)}", file=sys.stderr)
    return len(missing)


def sync(db: psycopg.Connection) -> None:
    db.execute("select pg_advisory_lock(hashtext(%s))", [CONSUMER])  # One sync at a time. Searches go on.
    db.execute(TABLES)
    pending = "create temporary table batch as select * from pgtrawl.pending_chunks(%s, %s)"
    changes = db.execute(pending, [CORPUS, CONSUMER]).rowcount
    embedded = embed_missing(db)
    with db.transaction():  # After a crash, neither the passages nor the position in the feed has moved.
        db.execute(APPLY)
        db.execute("select pgtrawl.acknowledge(%s, %s, (select run_id from batch limit 1))", [CORPUS, CONSUMER])
    print(f"{changes} changes, {embedded} embedded")


def ask(db: psycopg.Connection, access: str, question: str) -> None:
    asked = {"corpus": CORPUS, "question": question, "labels": Jsonb({"access": access}), "vector": embed(question)}
    for link, text in db.execute(FUSED, asked):
        print(f"{link}\n{text}\n")


if __name__ == "__main__":
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as connection:
        ask(connection, *sys.argv[1:]) if sys.argv[1:] else sync(connection)
