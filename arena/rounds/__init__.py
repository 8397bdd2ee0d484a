"""The way of a question: `asking` opens a round, `answering` and `balloting` do its work, `flow` moves it on."""
