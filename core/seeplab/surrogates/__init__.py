"""Fast models of the study's table, their validation and their tuning. Nothing here knows what the table describes."""
