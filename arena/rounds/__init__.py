"""A round: `create` opens it, `answers` and `ballots` do its work, `state` moves it on, and `results` ranks it."""
