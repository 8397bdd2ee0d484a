"""The site's list of models, loaded from a roster file or detected when there is none."""
