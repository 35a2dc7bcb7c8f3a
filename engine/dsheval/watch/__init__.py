"""The model probe: one drawing task on a timer, its history, and the board that shows it."""
