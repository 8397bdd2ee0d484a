import re

from judging.models import Expert
from tests.support.arena import Person


class Specialist(Person):
    def __init__(self, name, *fields):
        super().__init__(name)
        Expert.objects.create(user=self.user, categories=list(fields or ["general"]), state="certified")

    def take(self):
        self.page = self.browser.post("/experts/next", follow=True)
        self.path = self.page.request["PATH_INFO"]
        return self.path != "/experts"

    def decide(self, choice, reason="I checked it."):
        """`choice` may be an answer's text, whichever side that is on."""
        shown = re.findall(r"Merit \d", re.sub(r'(?s)class="source".*?</details>', "", self.page.text))
        return self.browser.post(
            self.path, {"choice": "AB"[shown.index(choice)] if choice in shown else choice, "reason": reason}
        )

    def settle(self, choice):
        assert self.take()
        assert self.decide(choice).status_code == 302
