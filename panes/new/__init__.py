"""New task: a form whose draft is never lost and never filed twice."""
