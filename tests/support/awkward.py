"""Values that a generator seldom finds, and that databases, parsers and clocks take badly."""

TEXTS = [
    *("", " ", "\x00", "a\x00b", "\r\n", "\u202e", "%", "\\", "x" * 5000),
    *("-1", "0", "²", "٣", str(2**31), str(2**63), "9" * 5000, "1e999", "nan"),
    *("0001-01-01", "9999-12-31", "2026-02-30", "2026-01-01T00:00:00+23:59"),
]
# Only JSON can carry these.
VALUES = [*TEXTS, "\ud800", "a\ud800b", -1, 2**31, 2**63, -(2**63) - 1, 10**400, 1e308, 1e-320, None, True, [], {}]
VALUES += [["\x00"], ["\ud800"], {"\x00": "\ud800"}, {"\ud800": [10**400]}]
