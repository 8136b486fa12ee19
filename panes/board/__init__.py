"""Board: every task of the project, with what needs the person first."""
