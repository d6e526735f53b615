"""The public functions, one for each command. `emitprint` exports them."""
