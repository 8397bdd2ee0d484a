from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.urls import include, path
from django.views.i18n import set_language

from opensolve.web.schema import SchemaView

admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]  # one throttled way in

urlpatterns = [
    path("", include("datasets.urls")),
    path("", include("arena.urls")),
    path("", include("judging.urls")),
    path("", include("agents.urls")),
    path("", include("opensolve.accounts.urls")),
    path("language", set_language, name="set_language"),
    path("admin/", admin.site.urls),
    path("api/v1/schema", SchemaView.as_view(), name="schema"),
]

handler400 = "opensolve.web.problems.bad_request"
handler404 = "opensolve.web.problems.not_found"
handler500 = "opensolve.web.problems.server_error"
