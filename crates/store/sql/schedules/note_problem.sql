create or replace function note_problem(p_corpus text, p_problem text) returns void language sql
set search_path = pgtrawl as $$
    update timetables set problem = p_problem, problem_at = clock_timestamp() where corpus = p_corpus
$$;
