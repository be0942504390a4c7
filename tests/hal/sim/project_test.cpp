// TRIK Studio's projects, as worlds and as programs.
#include <sinew/hal/project.hpp>

#include "field.hpp"
#include "project_files.hpp"

namespace sinew::hal {
namespace {

using test::Members;
using test::meta_info;

constexpr std::array kPackers{test::zip_of, test::stream_of};
// PNG files of one pixel.
constexpr const char* kRedPixel =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
constexpr const char* kBluePixel =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNgYPgPAAEDAQAIicLsAAAAAElFTkSuQmCC";

Project project_with(const Members& keys, Members members = {}) {
  members["metaInfo.xml"] = meta_info(keys);
  return {test::zip_of(members), "p.qrs"};
}

std::string world_with_wall(int x) {
  return "<root><world><walls><wall begin='" + std::to_string(x) +
         ":0' end='0:0'/></walls></world></root>";
}

PLAIN_TEST(Project, BothKindsHoldAWorldAndAProgram) {
  for (const auto pack : kPackers) {
    Members members{{"tree/empty", ""},
                    {"metaInfo.xml", meta_info({{"worldModel", world_with_wall(100)},
                                                {"activeCode", "print('Привет');\r\n"},
                                                {"lastKitId", "trikKit"}})}};
    const Project project(pack(members), "p.qrs");
    EXPECT_EQ(project.program(), "print('Привет');\r\n");
    EXPECT_DOUBLE_EQ(project.world().walls.at(0).begin.x, 35);
    members["worldModel.xml"] = world_with_wall(200);
    const test::Folder folder;
    EXPECT_DOUBLE_EQ(load_world(folder.write("P.QRS", pack(members))).walls.at(0).begin.x, 70);
  }
}

PLAIN_TEST(Project, TheOldestKeepTheirWorldInTheDiagram) {
  const std::string block =
      "<Id><properties><QString key='worldModel' value='&lt;root>&lt;world>"
      "&lt;walls>&lt;wall begin=\"0:0\" "
      "end=\"1:1\"/>&lt;/walls>&lt;/world>&lt;/root>'/></properties></Id>";
  const Members members{
      {"tree/logical/RobotsMetamodel/RobotsDiagram/RobotsDiagramNode/{1}", block}};
  EXPECT_EQ(Project(test::stream_of(members), "p.qrs").world().walls.size(), 1U);
}

VIRTUAL_TEST(Project, ItsPicturesLieOnTheFloorAndItsPhotosComeFromTheCamera) {
  const auto image = [](const std::string& attributes, const char* png) {
    return "<image " + attributes + '>' + png + "</image>";
  };
  const Project project = project_with(
      {{"worldModel",
        "<root><world><images><image imageId='i' rect='-99:-99:198:198'/></images></world></root>"},
       {"cameraImitationImages", "<images>" + image("name='B.png'", kRedPixel) +
                                     image("name='a.png'", kBluePixel) + "</images>"}},
      {{"blobs.xml", "<root><blobs><images>" + image("imageId='i' path='C:/x.png'", kRedPixel) +
                         "</images></blobs></root>"}});
  Simulator simulator(project.world());
  EXPECT_EQ(simulator.robot().color_sensor("video2").read().cells[0], kRed);
  for (const Color color : {kBlue, kRed, kBlue})
    EXPECT_EQ(simulator.robot().camera().read()->at(9, 9), color);
}

PLAIN_TEST(Project, ARobotThatCannotBeMovedStartsAtItsMarker) {
  const std::string world =
      "<root><world><robot position='75:75'><startPosition x='200' y='0'/></robot></world></root>";
  for (const std::string fixed : {"true", "false"}) {
    const Project project =
        project_with({{"worldModel", world}, {"twoDModelRobotPositionReadOnly", fixed}});
    EXPECT_DOUBLE_EQ(project.world().start.position.x, fixed == "true" ? 70 : 35);
  }
}

VIRTUAL_TEST(Project, ItsOwnTemplatesCanCallOthersButNotThemselves) {
  const auto field = [](const std::string& call) {
    std::string templates = R"(<templates>
      <template name='lose'><params><param name='why' default='lost'/><param name='when'><true/></param></params>
        <content><![CDATA[<constraint failMessage='#{why}'><not>#{when}</not></constraint>]]></content></template>
      <template name='late'><params><param name='at'/></params><content><![CDATA[
        <u:lose why='late'><with param='when'><timer timeout='#{at}'/></with></u:lose>]]></content></template>
      <template name='loop'><content><![CDATA[<use template='u:loop'/>]]></content></template>
      <template name='grow0'><params><param name='x'/></params><content/></template>)";
    for (int i = 1; i <= 40; ++i) {
      templates += "<template name='grow" + std::to_string(i) +
                   "'><params><param name='x'/></params>" + "<content><![CDATA[<u:grow" +
                   std::to_string(i - 1) + " x='#{x}#{x}'/>]]></content></template>";
    }
    return project_with({{"worldModel", field_xml(call)}},
                        {{"templates/own.xml", templates + "</templates>"}})
        .world();
  };
  EXPECT_EQ(Judged(field("<u:lose/>")).verdict().cause.text, "lost");
  const Verdict late = Judged(field("\n<use template='u:late' at='70'/>")).verdict();
  EXPECT_EQ(late.time, 70ms);
  EXPECT_EQ(late.cause.line, 3);
  EXPECT_EQ(error_of<InputError>([&] { return field("<u:loop/>"); }),
            "p.qrs(worldModel):2: <use> calls the template \"u:loop\" from inside itself");
  EXPECT_CONTAINS(error_of<InputError>([&] { return field("<u:grow40 x='x'/>"); }),
                  "limit of 16 MiB");
}

PLAIN_TEST(Project, WhatCannotBeRunIsRefusedWithAdvice) {
  const auto program_error = [](const Members& keys, const Members& members = {}) {
    return error_of<InputError>([&] { return project_with(keys, members).program(); });
  };
  EXPECT_CONTAINS(program_error({{"activeCode", " "}}),
                  "only a diagram; in Studio, generate JavaScript");
  EXPECT_CONTAINS(program_error({{"activeCode", "pass"}, {"activeCodeLanguageExtension", "py"}}),
                  "is in Python");
  EXPECT_CONTAINS(program_error({{"lastKitId", "ev3Kit"}}),
                  "for the kit \"ev3Kit\", and only TRIK's is simulated; choose TRIK");
  EXPECT_CONTAINS(
      program_error({}, {{"tree/logical/RobotsMetamodel/RobotsDiagram/NxtBeep/{1}", ""}}),
      "\"nxtKit\"");
  EXPECT_CONTAINS(error_of<InputError>([] { return project_with({}).world(); }), "has no world");
}

PLAIN_TEST(Project, OneThatUnpacksBeyondTheLimitIsRefusedBeforeItIsUnpacked) {
  const std::string huge = "\x7F\x7F\x7F\x7F";
  std::string stream = test::stream_of({{"blobs.xml", "x"}});
  std::string zip = test::zip_of({{"blobs.xml", "x"}});
  for (const std::string& bytes :
       {stream.replace(28, 4, huge), zip.replace(zip.find("PK\x01\x02") + 24, 4, huge)}) {
    EXPECT_EQ(error_of<InputError>([&] { return Project(bytes, "p.qrs"); }),
              "p.qrs: unpacked, the project is larger than the limit of 64 MiB");
  }
  EXPECT_CONTAINS(
      error_of<InputError>([] { return project_with({{"k", std::string(1'000'000, '"')}}); }),
      "limit of a million tags and quotes");
}

PLAIN_TEST(Project, ADamagedOneIsRefusedAndNeverMisread) {
  const std::string code = "print(1234567890)";
  for (const auto pack : kPackers) {
    const std::string bytes = pack(
        {{"metaInfo.xml", meta_info({{"activeCode", code}})}, {"worldModel.xml", field_xml("")}});
    for (const std::size_t size : {std::size_t{0}, std::size_t{2}, bytes.size() - 30}) {
      EXPECT_CONTAINS(error_of<InputError>([&] { return Project(bytes.substr(0, size), "p.qrs"); }),
                      "or it is damaged");
    }
    const int refused = count_refused_mutants(bytes, 1000, [&](const std::string& mutant) {
      const Project project(mutant, "p.qrs");
      EXPECT_EQ(project.program(), code);
      EXPECT_EQ(project.world().regions.size(), 6U);
    });
    EXPECT_GT(refused, 500);
  }
}

}  // namespace
}  // namespace sinew::hal
