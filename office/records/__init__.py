"""What office stores: versioned JSON files in its data folder."""
