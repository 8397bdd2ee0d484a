from django.urls import path

from judging.cases import pages

urlpatterns = [
    path("experts", pages.desk, name="experts"),
    path("experts/next", pages.take, name="take_case"),
    path("experts/cases/<int:id>", pages.case, name="case"),
]
