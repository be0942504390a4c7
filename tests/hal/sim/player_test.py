"""Plays replays in Chromium. `./dev browser` runs this.

The arguments are the program `sinew`, and perhaps a folder in which to keep screenshots.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

SINEW = Path(sys.argv[1]).resolve()
SCREENSHOTS = Path(sys.argv[2]) if len(sys.argv) > 2 else None
EXAMPLES = Path(__file__).resolve().parents[3] / "examples/robot"
MARKUP = "</script><img src=x onerror=document.title='broken'><b>"


class Player(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        options = webdriver.ChromeOptions()
        for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                     "disable-background-networking", "disable-component-update",
                     "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
                     *(["no-sandbox"] if os.geteuid() == 0 else [])]:
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        driver = Service(shutil.which("chromedriver"))
        cls.browser = webdriver.Chrome(service=driver, options=options)
        cls.addClassCleanup(cls.browser.quit)
        cls.maze = cls.record("maze", "maze.js", "--world", "worlds/maze.xml")

    @classmethod
    def record(cls, name: str, *arguments: str, text: str = "") -> Path:
        page = cls.folder / f"{name}.html"
        subprocess.run([SINEW, "run", *arguments, "--replay", page], cwd=EXAMPLES, check=False,
                       input=text.encode(), capture_output=True)
        return page

    def open(self, page: Path, place: str = "", width: int = 1200, height: int = 900,
             scheme: str = "light") -> None:
        command = self.browser.execute_cdp_cmd
        command("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500})
        command("Emulation.setEmulatedMedia",
                {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.browser.get("about:blank")
        self.browser.get(page.as_uri() + place)

    def tearDown(self) -> None:
        # An error of the script shows here, and so does any attempt to load something.
        self.assertEqual([entry for entry in self.browser.get_log("browser")
                          if entry["level"] == "SEVERE"], [])
        if SCREENSHOTS:
            SCREENSHOTS.mkdir(parents=True, exist_ok=True)
            self.browser.save_screenshot(str(SCREENSHOTS / f"{self._testMethodName}.png"))

    def part(self, name: str):
        return self.browser.find_element(By.ID, name)

    def time(self) -> float:
        return float(self.part("clock").text.split()[0])

    def press(self, *keys: str) -> None:
        ActionChains(self.browser).send_keys(*keys).perform()

    def pixels(self, name: str) -> str:
        return self.browser.execute_script("return arguments[0].toDataURL()", self.part(name))

    def test_it_opens_at_the_end_with_the_verdict(self) -> None:
        self.open(self.maze)
        self.assertRegex(self.part("verdict").text, "Passed at .* 10 points.*reach the finish")
        self.assertIn("out after 52 moves", self.part("log").text)
        self.assertEqual(self.part("display").get_attribute("aria-label"), "The display: 52 moves")

    def test_every_part_follows_the_time(self) -> None:
        self.open(self.maze)
        at_the_end = {name: self.pixels(name) for name in ("field", "display", "lanes")}
        self.open(self.maze, "#t=71")
        Select(self.part("zoom")).select_by_value("10")
        for name, pixels in at_the_end.items():
            self.assertNotEqual(self.pixels(name), pixels, name)
        self.assertIn("main waiting for a message", self.part("states").text)
        self.assertIn("main → driver", self.part("message").text)
        self.assertEqual(self.part("log").text, "Nothing so far")

    def test_the_keyboard_does_everything(self) -> None:
        self.open(self.maze)
        self.press(Keys.HOME, Keys.RIGHT, Keys.RIGHT, Keys.LEFT)
        shifted = ActionChains(self.browser).key_down(Keys.SHIFT).send_keys(Keys.RIGHT)
        shifted.key_up(Keys.SHIFT).perform()
        self.assertEqual(self.time(), 1.01)
        self.press("]")
        self.assertIn(f"Last message, at {self.time():.2f} s", self.part("message").text)
        self.press("+", "+", "+", Keys.SPACE)
        self.assertEqual(self.part("speed").get_attribute("value"), "20")
        WebDriverWait(self.browser, 60).until(lambda _: self.time() > 5)
        self.press(Keys.END)
        self.assertEqual(self.part("play").text, "Play")
        reached = []
        for _ in range(6):
            self.press(Keys.TAB)
            reached.append(self.browser.switch_to.active_element.get_attribute("id"))
        self.assertEqual(reached, ["play", "scrubber", "speed", "follow", "log", "zoom"])

    def test_the_mouse_plays_pauses_and_scrubs(self) -> None:
        self.open(self.maze)
        end = self.time()
        self.part("play").click()
        WebDriverWait(self.browser, 60).until(lambda _: 0 < self.time() < end)
        self.part("play").click()
        self.assertEqual(self.part("play").text, "Play")
        for name in ("scrubber", "timeline"):
            self.press(Keys.HOME)
            self.part(name).click()
            self.assertAlmostEqual(self.time(), end / 2, delta=1)

    def test_it_fits_a_phone(self) -> None:
        page = self.record("crash", "grading/submissions/no_brakes.js",
                           "--world", "grading/fields/near.xml")
        self.open(page, width=320, height=900, scheme="dark")
        width = self.browser.execute_script("return document.documentElement.scrollWidth")
        self.assertEqual(width, 320)
        self.assertGreaterEqual(self.part("play").size["height"], 44)
        self.assertIn("too close to the wall (rule “keep clear”", self.part("verdict").text)

    def test_a_programs_text_stays_text(self) -> None:
        self.open(self.record("markup", "/dev/stdin", text=f"""
            var text = "{MARKUP}";
            function main() {{
              print(text); brick.say(text);
              brick.display().addLabel(text, 0, 0); brick.display().redraw();
              Threading.sendMessage(text, text); script.wait(10); throw new Error(text);
            }}"""))
        for name in ("log", "error", "message", "states"):
            self.assertIn(MARKUP, self.part(name).text, name)
        self.assertEqual(self.browser.find_elements(By.CSS_SELECTOR, "img, b"), [])

    def test_an_hour_is_small_and_plays(self) -> None:
        page = self.record("hour", "/dev/stdin", "--world", "worlds/box.xml", text="""
            function show() {
              for (var display = brick.display(); ; display.redraw()) {
                var distance = Threading.receiveMessage();
                display.addLabel(distance + ' cm', 10, 10);
                display.drawPoint(script.time() / 15000, 300 - distance);
                print(distance);
              }
            }
            function main() {
              for (Threading.startThread('show', show); ; script.wait(10)) {
                brick.motor(M3).setPower(80);
                brick.motor(M4).setPower(20 + 15 * Math.sin(script.time() / 9000));
                Threading.sendMessage('show', brick.sensor(A1).read());
              }
            }""")
        self.assertLess(page.stat().st_size, 5_000_000)
        self.open(page, "#t=1800")
        self.assertIn("left out", self.part("log").text)
        self.assertIn("main mostly waiting", self.part("states").text)
        self.press(Keys.SPACE)
        WebDriverWait(self.browser, 60).until(lambda _: self.time() > 1800.5)

    def test_a_run_that_takes_no_time_has_a_page_too(self) -> None:
        self.open(self.record("empty", "/dev/null"))
        self.press(Keys.SPACE, "]", "[")
        self.assertEqual(self.part("clock").text, "0.00 / 0.00 s")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
