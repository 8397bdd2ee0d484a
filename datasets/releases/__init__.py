"""A release is drafted, checked, reviewed and issued, and issued again whenever something must leave it."""
