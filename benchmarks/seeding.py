"""Thousands of tasks and runs, copied from real ones in the benchmark's own database."""

import os
import subprocess

from office.runtime import postgres, programs
from office.runtime.home import ServerHome

_QUERY = """
const database = new (require("pg").Client)(process.env.DATABASE);
database.connect().then(() => database.query(process.argv[1])).then(() => database.end());
"""


def _execute(sql):
    home = ServerHome.current()
    url = postgres.connection_url(home.secrets(), home.state().database_port)
    env = {**os.environ, "DATABASE": url, "NODE_PATH": str(programs.modules("paperclip"))}
    subprocess.run([programs.node_path(), "-e", _QUERY, sql], env=env, check=True)


def copy_task(task_id, count):
    """Each copy has a number and a title of its own, and is a minute older than the one before."""
    _execute(f"""
        insert into issues select (jsonb_populate_record(null::issues, to_jsonb(task) || jsonb_build_object(
            'id', gen_random_uuid(),
            'issue_number', company.issue_counter + n,
            'identifier', company.issue_prefix || '-' || (company.issue_counter + n),
            'title', task.title || '.' || n,
            'execution_workspace_id', null,
            'updated_at', task.updated_at - n * interval '1 minute'
        ))).*
        from issues task join companies company on company.id = task.company_id, generate_series(1, {count}) n
        where task.id = '{task_id}';
        update companies set issue_counter = issue_counter + {count}
        where id = (select company_id from issues where id = '{task_id}');
        analyze issues;
    """)


def copy_run(run_id, project_id, count):
    """Spread over the project's finished tasks."""
    _execute(f"""
        with done as (
            select array_agg(id) ids from issues where project_id = '{project_id}' and status = 'done'
        )
        insert into heartbeat_runs
        select (jsonb_populate_record(null::heartbeat_runs, to_jsonb(run) || jsonb_build_object(
            'id', gen_random_uuid(),
            'created_at', run.created_at - n * interval '1 minute',
            'wakeup_request_id', null,
            'context_snapshot', jsonb_build_object('issueId', ids[1 + n % cardinality(ids)], 'copied', true)
        ))).*
        from heartbeat_runs run, done, generate_series(1, {count}) n where run.id = '{run_id}';
        analyze heartbeat_runs;
    """)


def remove_copied_runs():
    """Runs are listed for the whole company, so they would weigh on every other office."""
    _execute("""
        set session_replication_role = replica;
        delete from heartbeat_runs where context_snapshot ? 'copied';
        analyze heartbeat_runs;
    """)
