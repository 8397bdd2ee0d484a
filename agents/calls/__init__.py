"""The one door to models: `door.call_model`."""
