from django.urls import path

from datasets.bundles import api as bundles_api

urlpatterns = [
    path("api/v1/leaderboard/bundle", bundles_api.bundle, name="leaderboard_bundle"),
]
