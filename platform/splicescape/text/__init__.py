"""Lines and tables, as people save them."""
