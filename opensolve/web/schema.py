from typing import Any

from django.conf import settings
from django.http import HttpRequest, QueryDict
from drf_spectacular.views import SpectacularJSONAPIView


class SchemaView(SpectacularJSONAPIView):
    def dispatch(self, request: HttpRequest, *args: Any, **options: Any) -> Any:
        """Ignore an unknown `lang`, because Django would cache a translation catalogue for each one."""
        if request.GET.get("lang", settings.LANGUAGE_CODE) not in dict(settings.LANGUAGES):
            request.GET = QueryDict()
        return super().dispatch(request, *args, **options)
