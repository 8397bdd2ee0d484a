from django.urls import path

from datasets.bundles import api as bundles_api
from datasets.exports import api, pages
from datasets.releases import api as releases_api
from datasets.releases import pages as releases

urlpatterns = [
    path("datasets", pages.datasets, name="datasets"),
    path("datasets/exports/<uuid:id>", pages.progress, name="export"),
    path("datasets/exports/<uuid:id>/file", pages.file, name="export_file"),
    path("datasets/releases/<int:id>", releases.release, name="release"),
    path("datasets/releases/<int:id>/file", releases.file, name="release_file"),
    path("q/<slug:slug>/data", pages.round_data, name="round_data"),
    path("api/v1/export/<slug:kind>.<slug:ending>", api.export),
    path("api/v1/exports/<uuid:id>", api.progress),
    path("api/v1/questions/<slug:id>/export/<slug:kind>.<slug:ending>", api.round_data),
    path("api/v1/releases", releases_api.releases),
    path("api/v1/leaderboard/bundle", bundles_api.bundle, name="leaderboard_bundle"),
]
