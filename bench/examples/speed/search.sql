-- The median and the 95th percentile of the milliseconds that a search takes, for one question a line.
create function pg_temp.time_queries(p_questions text, p_labels jsonb, out median text, out slow text)
language plpgsql as $$
declare
    v_question text;
    v_began timestamptz;
    v_times float8[];
begin
    foreach v_question in array string_to_array(p_questions, E'\n') loop
        v_began := clock_timestamp();
        perform from pgtrawl.search('default', v_question, p_labels);
        v_times := v_times || 1000 * date_part('epoch', clock_timestamp() - v_began);
    end loop;
    select round(percentile_cont(0.5) within group (order by ms)), round(percentile_cont(0.95) within group (order by ms))
    into median, slow from unnest(v_times) ms;
end $$;
