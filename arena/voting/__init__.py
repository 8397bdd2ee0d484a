"""People's votes and predictions. They stand beside the jury's results and never change them."""
