"""The pages, and the websocket that keeps a live round up to date."""
