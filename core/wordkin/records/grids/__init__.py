"""Tables that are grids of cells: CSV, TSV and worksheets."""
