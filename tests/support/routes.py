from django.urls import URLResolver, get_resolver


def every_route(patterns=None, prefix="/"):
    """Of the admin's, only its front page."""
    for pattern in patterns or get_resolver().url_patterns:
        if not isinstance(pattern, URLResolver):
            yield prefix + str(pattern.pattern)
        elif pattern.app_name == "admin":
            yield "/admin/"
        elif pattern.url_patterns:
            yield from every_route(pattern.url_patterns, prefix + str(pattern.pattern))
