"""`decide` and `report`: binds a job to a table, and gives each row its action."""
