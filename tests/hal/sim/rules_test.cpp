// The language of grading rules: each tag, the order of evaluation, and what is refused.
#include <sinew/hal/random_port.hpp>

#include "field.hpp"

namespace sinew::hal {
namespace {

using Text = std::string;
using Action = std::function<void(Robot&)>;

Text element(const Text& tag, const Text& content, const Text& attributes = "") {
  return '<' + tag + ' ' + attributes + '>' + content + "</" + tag + '>';
}
Text event_on(const Text& condition, const Text& triggers, const Text& attributes = "") {
  return "<event " + attributes +
         (attributes.find("settedUp") == Text::npos ? " settedUpInitially='true'" : "") +
         "><condition>" + condition + "</condition><triggers>" + triggers + "</triggers></event>";
}
Text always(const Text& triggers, const Text& attributes = "") {
  return event_on("<true/>", triggers, attributes);
}
Text say(const Text& text) { return "<message text='" + text + "'/>"; }

/// The texts of the notes of one kind, each after its time in milliseconds if `timed`.
Names notes_of(const Verdict& verdict, RuleNote::Kind kind = RuleNote::Kind::message,
               bool timed = false) {
  Names texts;
  for (const auto& [time, note] : verdict.notes.entries) {
    if (note.kind == kind)
      texts.push_back((timed ? std::to_string(time / 1ms) + ' ' : "") + note.text);
  }
  return texts;
}
Names timed_messages(const Verdict& verdict) {
  return notes_of(verdict, RuleNote::Kind::message, true);
}

/// Concludes at once after `action`, so that the rules are evaluated once, with the motors on.
Verdict after(const Action& action, const Text& rules) {
  Judged run(rules);
  if (action) action(run.robot);
  return run.checker.conclude(true);
}

bool holds(const Text& condition, const Action& action = {}) {
  return after(action, event_on(condition, "<success/>")).passed;
}

Text value_of(const Text& value, const Action& action = {}) {
  const Text show = "<message text='[%v%]'><replace var='v'>" + value + "</replace></message>";
  const Text text = notes_of(after(action, always(show))).at(0);
  return text.substr(1, text.size() - 2);
}

Text state_of(const Text& path, const Action& action = {}) {
  return value_of("<objectState object='" + path + "'/>", action);
}

Text refusal_of(const Text& rules) {
  return error_of<InputError>([&] { return Judged(rules).checker.time_limit(); });
}

VIRTUAL_TEST(Rules, TheTimeLimitFailsARunAtThatTime) {
  const Verdict verdict = Judged("", 250).verdict();
  EXPECT_FALSE(verdict.passed);
  EXPECT_EQ(verdict.time, 250ms);
  EXPECT_EQ(verdict.cause.text, "Program worked for too long time");
  EXPECT_EQ(verdict.cause.rule, "timelimit");
}

VIRTUAL_TEST(Rules, AConstraintFailsWhenItStopsHoldingUnlessItIsCheckedOnce) {
  for (const Text once : {"false", "True"}) {
    Judged run("<constraint id='stay' checkOnce='" + once + "' failMessage='left'>" +
               "<inside objectId='robot1' regionId='home'/></constraint>");
    const auto left = run.robot.motor("M4").running_for(100, 1h);
    const auto right = run.robot.motor("M3").running_for(100, 1h);
    const Verdict verdict = run.verdict();
    // 35 pixels at 26.9 cm/s take 456 ms.
    EXPECT_EQ(verdict.time, once == "false" ? 460ms : 1000ms);
    EXPECT_EQ(verdict.cause.rule, once == "false" ? "stay" : "timelimit");
    EXPECT_EQ(verdict.cause.line, once == "false" ? 2 : 1);
  }
  EXPECT_EQ(Judged("<constraint checkOnce='true' failMessage='no'><not><true/></not></constraint>")
                .verdict()
                .time,
            10ms);
}

VIRTUAL_TEST(Rules, EventsRunInDescendingOrderOfIdWithInitLast) {
  // In UTF-16 a character beyond U+FFFF comes before U+FF21, and in UTF-8 after it.
  Text rules = "<Initialization>" + say("init") + "</Initialization>";
  rules += always(say("unnamed 0"));
  for (const Text id : {"B", "a", "\U0001F600", "\uFF21", "b10", "b9"}) {
    rules += always(say(id), "id='" + id + "'");
  }
  rules += always(say("unnamed 1"));
  EXPECT_EQ(notes_of(Judged(rules).verdict()), (Names{"\uFF21", "\U0001F600", "unnamed 0",
                                                      "unnamed 1", "b9", "b10", "a", "B", "init"}));
}

VIRTUAL_TEST(Rules, AnEventArmedInAPassWaitsForTheNextButADroppedOneIsSkipped) {
  const Verdict verdict =
      Judged(always(say("c") + "<setUp id='b'/><drop id='a'/><setUp id='c'/>", "id='c'") +
             always(say("b"), "id='b' settedUpInitially='false'") + always(say("a"), "id='a'"))
          .verdict();
  EXPECT_EQ(timed_messages(verdict), (Names{"10 c", "20 b"}));
}

VIRTUAL_TEST(Rules, ATimerCountsFromItsEventsLatestArming) {
  const Text timer = "<timer timeout='30' forceDropOnTimeout='false'/>";
  EXPECT_EQ(timed_messages(Judged(event_on(timer, say("tick") + "<setUp id='t'/>",
                                           "id='t' dropsOnFire='false'"),
                                  100)
                               .verdict()),
            (Names{"30 tick", "60 tick", "90 tick"}));
  // By default it drops its event, which can still fire that once.
  EXPECT_EQ(
      timed_messages(
          Judged(event_on("<timer timeout='25'/>", say("once"), "dropsOnFire='false'")).verdict()),
      Names{"30 once"});
  EXPECT_EQ(
      timed_messages(
          Judged(event_on(
                     "<conditions glue='and'><timer timeout='20'/><not><true/></not></conditions>",
                     say("never"), "id='t'") +
                 event_on("<dropped id='t'/>", say("dropped"), "id='a'") +
                 event_on("<settedUp id='t'/>", say("armed"), "id='b'"))
              .verdict()),
      (Names{"10 armed", "20 dropped"}));
}

VIRTUAL_TEST(Rules, ConditionsAreEvaluatedInOrderAndOnlyAsFarAsNeeded) {
  const auto part = [](const Text& name, const Text& result) {
    return "<using>" + say(name) + "<return>" + result + "</return></using>";
  };
  const Text parts = part("1", "<true/>") + part("2", "<not><true/></not>") + part("3", "<true/>");
  for (const Text glue : {"and", "OR"}) {
    const Text condition = element("conditions", parts, "glue='" + glue + "'");
    const Verdict verdict =
        after({}, element("event", "<trigger><success/></trigger><!-- either order -->" + condition,
                          "settedUpInitially='true'"));
    EXPECT_EQ(verdict.passed, glue == "OR");
    EXPECT_EQ(notes_of(verdict), (glue == "OR" ? Names{"1"} : Names{"1", "2"}));
  }
}

VIRTUAL_TEST(Rules, AFailureOutweighsASuccessEvenInTheLastPass) {
  Judged run(always("<success/>") + event_on("<equals _1='${robot1.M3.power}' _2='0'/>",
                                             "<fail message='stopped %x% ${y}'/>"));
  run.robot.motor("M3").set_power(10);
  const Verdict verdict = run.verdict();
  EXPECT_FALSE(verdict.passed);
  EXPECT_EQ(verdict.cause.text, "stopped %x% ${y}");
  EXPECT_EQ(notes_of(verdict, RuleNote::Kind::success).size(), 1U);
}

VIRTUAL_TEST(Rules, ADeferredSuccessCountsOnlyIfTheProgramEndsByItself) {
  const Text rules = always("<success deferred='true'/>", "id='done'");
  for (const bool by_itself : {true, false}) {
    Judged run(rules);
    EXPECT_FALSE(run.run_for(100ms));
    const Verdict verdict = run.finish(by_itself);
    EXPECT_EQ(verdict.passed, by_itself);
    EXPECT_EQ(verdict.cause.rule, by_itself ? "done" : "");
    EXPECT_EQ(verdict.cause.text,
              by_itself ? "The task was accomplished"
                        : "Program did not finish, and the task is not accomplished.");
  }
  EXPECT_EQ(Judged(rules).verdict().cause.rule, "timelimit");
}

VIRTUAL_TEST(Rules, ThePointsAreTheScoreAtTheSuccessWithThoseOfItsOwnEvents) {
  const auto add = [](const Text& points) {
    return "<setter name='total_score'><sum _1='${total_score}' _2='" + points + "'/></setter>";
  };
  Judged run(always(add("1") + "<success/>" + add("100")) +
             always(add("10") + say("bonus") + "<success/><log text='l ${total_score}'/>",
                    "id='on_success 1' settedUpInitially='false'"));
  const Verdict verdict = run.verdict();
  EXPECT_TRUE(verdict.passed);
  EXPECT_EQ(verdict.points, 11);
  EXPECT_EQ(verdict.cause.text, "bonus");
  EXPECT_EQ(notes_of(verdict, RuleNote::Kind::log), Names{"l 11"});
  EXPECT_CONTAINS(to_json(run.simulator.report()), "\"points\": 11.0");
}

VIRTUAL_TEST(Rules, ComparisonsConvertAsQtDoes) {
  const std::map<Text, Names> tags_by_order{{"<", {"less", "notGreater", "notEqual"}},
                                            {"=", {"equals", "notGreater", "notLess"}},
                                            {">", {"greater", "notLess", "notEqual"}}};
  const auto text = [](const Text& value) { return "<string value='" + value + "'/>"; };
  const Text nine = "<int value=' +9 '/>";
  const Text unset = "<variableValue name='never'/>";
  const Text red = "<objectState object='robot1.led.color'/>";
  for (const Names& row : std::initializer_list<Names>{
           {nine, "<", "<double value='9.5'/>"},
           {"<bool value='true'/>", "=", "<int value='1'/>"},
           {"<double value='0.3'/>", "=", "<double value='0.30000000000000004'/>"},
           {nine, "<", text("10")},
           {text("10"), "<", nine},
           {nine, "=", text("09")},
           {text("09"), "<", nine},
           {text("b"), ">", text("A")},
           {"<bool value='false'/>", "=", text("")},
           {unset, "<", "<int value='0'/>"},
           {unset, "=", unset},
           {red, "=", text("red")},
           {text("#ff0000"), "=", red}}) {
    for (const Text tag : {"less", "notGreater", "equals", "notEqual", "notLess", "greater"}) {
      EXPECT_EQ(holds(element(tag, row[0] + row[2])),
                std::ranges::count(tags_by_order.at(row[1]), tag) == 1)
          << row[0] << ' ' << tag << ' ' << row[2];
    }
  }
  EXPECT_FALSE(holds("<NOTEQUALS _b='x' _a='TRUE'/>"));  // "x" converts to true
  EXPECT_TRUE(holds("<less _2='10' _1=' 9.5 '/>"));
}

VIRTUAL_TEST(Rules, ArithmeticIsOnWholeNumbers) {
  EXPECT_EQ(value_of("<sum _1='1.5' _2='2.4'/>"), "4");
  EXPECT_EQ(value_of("<difference><variableValue name='never'/><string value='7'/></difference>"),
            "-7");
  EXPECT_EQ(value_of("<mul _1='65536' _2='65537'/>"), "65536");
  EXPECT_EQ(value_of("<minus><abs _1='-2.5'/></minus>"), "-2");
  EXPECT_EQ(value_of("<min _1='true' _2='3'/>") + value_of("<max _1='word' _2='-3'/>"), "10");
  EXPECT_EQ(value_of("<double value='2.50'/>"), "2.5");
  EXPECT_EQ(value_of("<double value='1e5'/>"), "100000");
}

VIRTUAL_TEST(Rules, InsideTestsAPointAllOfAShapeOrAnyOfIt) {
  // Whether the centre, all and any of it are inside.
  for (const Names& row : std::initializer_list<Names>{{"robot1", "home", "111"},
                                                       {"robot1", "ahead", "001"},
                                                       {"robot1", "far", "000"},
                                                       {"robot1", "spot", "101"},
                                                       {"robot1", "round", "101"},
                                                       {"robot1", "rim", "001"},
                                                       {"robot1.A1", "ahead", "101"},
                                                       {"robot1.A5", "round", "111"},
                                                       {"robot1.A5", "rim", "000"},
                                                       {"robot1.M3", "home", "111"},
                                                       {"ball", "far", "101"},
                                                       {"wall", "home", "000"},
                                                       {"spot", "home", "111"},
                                                       {"disc", "spot", "101"}}) {
    Text found;
    for (const Text point : {"center", "all", "any"}) {
      found += holds("<inside objectId='" + row[0] + "' regionId='" + row[1] + "' objectPoint='" +
                     point + "'/>")
                   ? '1'
                   : '0';
    }
    EXPECT_EQ(found, row[2]) << row[0] << " in " << row[1];
  }
}

VIRTUAL_TEST(Rules, ObjectsHaveStudiosTypes) {
  const auto type_of = [](const Text& id) { return value_of("<typeOf objectId='" + id + "'/>"); };
  EXPECT_EQ(type_of("robot1.A1"), "twoDModel::robotModel::parts::RangeSensor");
  EXPECT_EQ(type_of("robot1.A3"), "twoDModel::robotModel::parts::TouchSensor");
  EXPECT_EQ(type_of("robot1.A5"), "trik::robotModel::twoD::parts::TwoDLightSensor");
  EXPECT_EQ(type_of("robot1.left"), "twoDModel::robotModel::parts::Motor");
  EXPECT_EQ(type_of("robot1.turns"), "twoDModel::robotModel::parts::EncoderSensor");
  EXPECT_EQ(type_of("ball"), "twoDModel::items::BallItem");
  for (const Text id : {"robot1.A2", "robot1.F1", "robot1.lidar", "nothing"})
    EXPECT_EQ(type_of(id), "undefined");
  EXPECT_TRUE(holds(
      "<ts:typeof name='robot1.eye' type='trik::robotModel::twoD::parts::TwoDInfraredSensor'/>"));
}

VIRTUAL_TEST(Rules, TheRobotAndItsDevicesHaveStudiosProperties) {
  const Action act = [](Robot& robot) {
    drive(robot, 50, -50, 4s);  // 400 degrees
    robot.motor("M1").set_power(-30);
    robot.led().set(Led::Light::orange);
    robot.speaker().say("hello");
    robot.keys().report(Key::enter, true);
    robot.get<RandomPort>().draw(7);
  };
  const std::map<Text, Text> expected{{"isRiding", "true"},           {"M1.power", "-30"},
                                      {"right.power", "0"},           {"turns.value", "-1100"},
                                      {"led.color", "#ffa500"},       {"shell.lastPhrase", "hello"},
                                      {"Enter.value", "1"},           {"random.callsCount", "1"},
                                      {"random.lastValue", "7"},      {"marker.isDown", "false"},
                                      {"gyroscope.value.6", "40000"}, {"A5.value", "0"}};
  for (const auto& [path, value] : expected)
    EXPECT_EQ(state_of("robot1." + path, act), value) << path;
  EXPECT_EQ(state_of("robot1.rotation", act), "400");
  EXPECT_EQ(state_of("robot1.x") + state_of("robot1.y") + state_of("robot1.eye.value"), "0080");
  EXPECT_EQ(state_of("trace.isEmpty", [](Robot& robot) { robot.marker().down(kRed); }), "true");
  EXPECT_EQ(state_of("trace.size",
                     [](Robot& robot) {
                       for (const Color color : {kRed, kRed, kBlue}) {
                         robot.marker().down(color);
                         drive(robot, 50, 50, 100ms);
                       }
                     }),
            "2");
}

VIRTUAL_TEST(Rules, TheDisplayListsWhatWasDrawnWithoutARedraw) {
  const Action draw = [](Robot& robot) {
    Display& display = robot.display();
    display.set_background(kBlue);
    display.add_label("gone", 0, 0);
    display.clear();
    display.add_label("old", 1, 2);
    display.add_label("second", 4, 6, 30);
    display.add_label("first", 1, 2);
    display.remove_labels();
    for (int i = 0; i < 2000; ++i) display.draw_point(i % 10, 5);
    display.draw_line(9, 9, 0, 0);
    display.draw_rectangle(1, 1, 20, 10, true);
    display.draw_ellipse(50, 50, 10, 5);
    display.draw_arc(0, 0, 10, 10, 30, 60);
    display.show_face(false);
  };
  const std::map<Text, Text> expected{{"labels.size", "2"},
                                      {"labels.first.text", "first"},
                                      {"labels.1.fontSize", "30"},
                                      {"labels.last.pos.y", "6"},
                                      {"pixels.size", "2000"},
                                      {"objects.size", "2006"},
                                      {"segments.0.begin.x", "9"},
                                      {"rectangles.0.filled", "true"},
                                      {"ellipses.0.boundingRect.width", "20"},
                                      {"arcs.0.spanAngle", "60"},
                                      {"arcs.isEmpty", "false"},
                                      {"background", "#0000ff"},
                                      {"smiles", "false"},
                                      {"sadSmiles", "true"}};
  for (const auto& [path, value] : expected)
    EXPECT_EQ(state_of("robot1.display." + path, draw), value) << path;
  EXPECT_EQ(
      value_of(
          "<distance _1='${robot1.display.labels.0.pos}' _2='${robot1.display.labels.1.pos}'/>",
          draw),
      "5");
  const Text around = "<setter name='box'><boundingRect _1='${robot1.display.objects}'/></setter>";
  EXPECT_EQ(
      notes_of(after(draw, always(around + say("${box.x} ${box.y} ${box.width} ${box.height}")))),
      Names{"0 0 60 55"});
}

VIRTUAL_TEST(Rules, AVariableKeepsTheListThatItWasGiven) {
  Judged run(
      "<init><setter name='then' _1='${robot1.display.labels}'/></init>" +
      event_on("<timer timeout='50'/>",
               "<message text='%a% ${robot1.display.labels.size} ${robot1.display.labels.0.text}'>"
               "<replace var='a'><variableValue name='then.size'/></replace></message>"));
  run.run_for(10ms);
  run.robot.display().add_label("%a% ${total_score}", 0, 0);
  EXPECT_EQ(notes_of(run.verdict()), Names{"0 1 %a% ${total_score}"});
}

VIRTUAL_TEST(Rules, SetStateChangesTheRobot) {
  Judged run(
      "<init><setState object='robot1.random' property='fixedValue'><int value='4'/></setState>"
      "<setState object='robot1' property='rotation' _1='90'/>"
      "<setState object='robot1.marker' property='isDown' _1='true'/>"
      "<setState object='home' property='color' _1='red'/>"
      "<setState object='robot1.M1' property='power' _1='100'/></init>");
  run.run_for(110ms);
  EXPECT_EQ(run.robot.get<RandomPort>().draw(1), 4);
  EXPECT_NEAR(run.simulator.pose().heading, 90, 1e-9);
  EXPECT_EQ(run.robot.marker().color(), kBlack);
  EXPECT_EQ(run.robot.encoder("E1").read(), 55);
}

VIRTUAL_TEST(Rules, AProgramCannotGiveItselfASensorThatTheFieldHasLeftOut) {
  Judged run("");
  EXPECT_THROW(run.robot.configure("A3", "sharpGP2Sensor"), DeviceError);
  EXPECT_THROW(run.robot.configure("S1", "sonarSensor"), DeviceError);
  EXPECT_NO_THROW(run.robot.configure("A1", "sharpGP2Sensor"));
}

VIRTUAL_TEST(Rules, AFaultThatShowsOnlyInARunIsNotedOnceAndTheRunGoesOn) {
  const Verdict verdict =
      Judged(event_on("<equals _1='${robot1.display.labels.first.text}' _2='x'/>",
                      "<fail message='no'/>") +
             event_on("<equals _1='${robot1.A2.value}' _2='1'/>", "<fail message='no'/>") +
             event_on("<timer timeout='100'/>", "<setter name='n' _1='${n}'/><success/>"))
          .verdict();
  EXPECT_TRUE(verdict.passed);
  EXPECT_EQ(notes_of(verdict, RuleNote::Kind::error),
            (Names{R"("robot1.display.labels" has no "first")", "there is no device on robot1.A2",
                   R"(the variable "n" has no value yet)"}));
}

VIRTUAL_TEST(Rules, EachSystemTemplateDoesItsJob) {
  // The robot drives into the region "ahead" at 260 ms, leaves "home" at 460 ms, and stops at 600.
  const auto outcome = [](const Text& call) {
    Judged run(call);
    run.robot.motor("M3").set_power(100);
    run.robot.motor("M4").set_power(100);
    if (!run.run_for(600ms)) {
      run.robot.stop();
      run.run_for(100ms);
    }
    const Verdict verdict = run.finish();
    const Names messages = timed_messages(verdict);
    return (verdict.passed ? "passed " : "failed ") + std::to_string(std::lround(verdict.points)) +
           (messages.empty() ? "" : ", " + messages[0]);
  };
  const Text scored = " id='e' settedUpInit='true' value='3' message='m' ";
  const Text ahead = " regionId='ahead' objectPoint='center'/>";
  const Text says = "<with param='trigger'>" + say("t") + "</with>";
  const std::map<Text, Text> expected{
      {"<ts:condition-event settedUpInit='true'/>", "passed 0"},
      {"<use template='ts:timer-success-event'><with timeout='50'/>" + says + "</use>",
       "passed 0, 51 t"},
      {"<ts:set-object-warzone objectId='ball' regionId='home' message='m'/>", "passed 0, 11 m"},
      {"<ts:set-robot-warzone regionId='home' objectPoint='center' message='m' "
       "settedUpInit='false'/>",
       "passed 0, 461 m"},
      {"<ts:change-score-with-log operation='difference'" + scored +
           "><with param='conditions'><condition><ts:is-undefined "
           "name='robot1.D1'/></condition></with></ts:change-score-with-log>",
       "failed -3, 11 m"},
      {"<ts:object-region-with-score" + scored + ahead, "failed 3, 261 m"},
      {"<ts:robot-stop-in-region-with-score" + scored + ahead, "failed 3, 611 m"},
      {"<ts:robot-finish-in-region-with-score" + scored + ahead, "passed 3, 611 m"},
      {"<ts:robot-start-with-score" + scored + "/>", "failed 3, 11 m"},
      {"<ts:robot-start id='e'>" + says + "</ts:robot-start>", "failed 0, 11 t"},
      {"<ts:robot-stop id='e' settedUpInit='true' left='M4'>" + says + "</ts:robot-stop>",
       "failed 0, 611 t"}};
  for (const auto& [call, result] : expected) EXPECT_EQ(outcome(call), result) << call;
}

VIRTUAL_TEST(Rules, ARuleThatCannotBeUnderstoodIsRefusedWithItsLine) {
  const std::map<Text, Text> expected{
      {"<evnt/>", "<evnt> is no rule; those are timelimit, constraint, event and init"},
      {"<timelimit value='5'/>", "<timelimit> comes a second time"},
      {"<init/><init/>", "<init> comes a second time"},
      {always("", "id='a'") + always("", "id='a'"), "<event> has the id \"a\" of an earlier rule"},
      {"<event><condition><true/></condition></event>",
       "<event> must hold two elements, and holds 1"},
      {"<event><true/><success/></event>", "<event> must hold one <condition> or <conditions>"},
      {always("", "dropsOnFire='yes'"),
       "<event> has dropsOnFire=\"yes\", which must be false or true"},
      {"<constraint><true/></constraint>", "<constraint> lacks failMessage"},
      {event_on("<equal/>", ""), "<equal> is no condition"},
      {event_on("<conditions glue='xor'/>", ""),
       "<conditions> has glue=\"xor\", which must be and or or"},
      {event_on("<timer timeout='1.5'/>", ""),
       "<timer> has timeout=\"1.5\", which must be a whole number"},
      {event_on("<less _1='1'/>", ""),
       "<less> needs either the attributes _1 and _2 or two elements"},
      {event_on("<less _1='1' _1='2'/>", ""), "<less> has the attribute \"_1\" twice"},
      {event_on("<using/>", ""), "<using> lacks a <return>"},
      {event_on("<inside objectId='robot1' regionId='wall'/>", ""),
       "<inside> has regionId=\"wall\", which must be the id of a region"},
      {event_on("<inside objectId='robot2' regionId='home'/>", ""),
       "<inside> names \"robot2\", which is not in this field"},
      {always("<setUp id='typo'/>"), "<setUp> has id=\"typo\", which must be the id of a rule"},
      {always("<win/>"), "<win> is no trigger"},
      {always("<success><fail message='lost'/></success>"), "<success> must hold no element"},
      {always("<setter name='v'><float/></setter>"), "<float> is no value"},
      {always(say("${robot1.M3.speed}")),
       "<message> names \"robot1.M3.speed\", which is no simulated device or property"},
      {always("<setState object='disc' property='color' _1='red'/>"),
       "<setState> sets \"disc.color\", which rules cannot change"},
      {"<ts:nothing/>", "<ts:nothing> calls the unknown template"},
      {"<ts:robot-start/>", "<ts:robot-start> lacks the argument \"id\""},
      {"<ts:robot-start id='a' speed='1'/>", "<ts:robot-start> has no parameter \"speed\""},
      {"<ts:robot-start id='&quot;'/>", "<ts:robot-start> gives bad XML with these arguments"},
      {"<ts:robot-start id='a' left='port'/>", "<notEquals> names \"robot1.port\""}};
  for (const auto& [rules, message] : expected)
    EXPECT_CONTAINS(refusal_of("\n" + rules), "f.xml:3: " + message);
  const auto refusal_of_file = [](const Text& inner) {
    return error_of<InputError>(
        [&] { return Judged(parse_world("<root>" + inner + "</root>", "f.xml")).finish(); });
  };
  EXPECT_EQ(refusal_of_file("<world/><constraints><init/></constraints>"),
            "f.xml:1: <constraints> lacks a <timelimit>");
  EXPECT_CONTAINS(refusal_of_file("<world><constraints><init/></constraints></world>"),
                  "must stand beside <world>");
}

VIRTUAL_TEST(Rules, RulesBeyondTheLimitsAreRefused) {
  Text deep = "<true/>";
  for (int i = 0; i < 100; ++i) deep = element("not", deep);
  EXPECT_CONTAINS(refusal_of(event_on(deep, "")), "is nested more than 100 deep");
  Text many;
  for (int i = 0; i < 100'000; ++i) many += "<success/>";
  EXPECT_CONTAINS(refusal_of(always(many)), "limit of 100,000 elements");
}

VIRTUAL_TEST(Rules, DamagedRulesAreRefusedOrGiveAVerdict) {
  const Text xml = field_xml(
      "<init><setter name='n' _1='2'/></init><ts:object-region-with-score id='a' "
      "settedUpInit='true' "
      "regionId='rim' value='${n}' message='${total_score}'/>" +
      event_on(
          "<less><mul _1='${n}' _2='${robot1.A1.value}'/><boundingRect _1='${robot1}'/></less>",
          "<setUp id='a'/><success/>"));
  const int refused = count_refused_mutants(xml, 400, [](const Text& mutant) {
    Judged run(parse_world(mutant, "f.xml"));
    run.run_for(30ms);
    EXPECT_FALSE(run.finish().cause.text.empty());
  });
  EXPECT_GT(refused, 100);
  EXPECT_LT(refused, 390);
}

}  // namespace
}  // namespace sinew::hal
