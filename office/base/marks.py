"""How office marks its own words where a person's would be expected."""

FROM_OFFICE = "From office, not from a person:"
