from typing import Any

from django.conf import settings
from django.http import HttpRequest, QueryDict
from drf_spectacular.views import SpectacularJSONAPIView


class SchemaView(SpectacularJSONAPIView):
    def dispatch(self, request: HttpRequest, *args: Any, **options: Any) -> Any:
        """Django would keep a catalogue in memory for every `lang` that anyone made up."""
        if request.GET.get("lang", settings.LANGUAGE_CODE) not in dict(settings.LANGUAGES):
            request.GET = QueryDict()
        return super().dispatch(request, *args, **options)
