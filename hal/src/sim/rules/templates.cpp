// Substitutes a template's arguments, and defines the system templates.
#include "sim/rules/templates.hpp"

#include <sinew/hal/text.hpp>
#include <stdexcept>

namespace sinew::hal::sim {
namespace {

/// `parameters` is a list of words. "name=value" has a default, and "name" has none.
Template define(const std::string& parameters, std::string content) {
  Template made{.content = std::move(content)};
  for (std::string_view rest = parameters; !rest.empty();) {
    std::string_view word = take_word(rest);
    const bool has_default = word.find('=') != std::string_view::npos;
    Template::Parameter& parameter = made.parameters[std::string(take_until(word, '='))];
    if (has_default) parameter = word;
  }
  return made;
}

std::string event(const std::string& condition, const std::string& triggers,
                  const std::string& armed = "#{settedUpInit}", const std::string& id = "#{id}") {
  return "<event id=\"" + id + "\" settedUpInitially=\"" + armed + "\">" + condition +
         "<triggers>" + triggers + "</triggers></event>";
}

std::string glued(const std::string& conditions, const std::string& glue = "#{glue}") {
  return "<conditions glue=\"" + glue + "\">" + conditions + "</conditions>";
}

/// The parameter `not` names the element around the test: "not", or "condition" for no negation.
std::string in_region(const std::string& object) {
  return "<#{not}><inside objectId=\"" + object +
         R"(" regionId="#{regionId}" objectPoint="#{objectPoint}"/></#{not}>)";
}

/// Compares the power of both wheels with zero.
std::string powers(const std::string& comparison, const std::string& left = "#{left}",
                   const std::string& right = "#{right}") {
  const auto of = [&](const std::string& port) {
    return '<' + comparison + " _1=\"${robot1." + port + R"(.power}" _2="0"/>)";
  };
  return of(left) + of(right);
}

std::string has_type(const std::string& type) {
  return R"(<equals><typeOf objectId="#{name}"/><string value=")" + type + "\"/></equals>";
}

}  // namespace

std::string Template::expand(Arguments arguments, std::size_t& budget) const {
  const auto spend = [&budget](std::size_t bytes) {
    if (bytes > budget) throw std::invalid_argument("is beyond the limit of 16 MiB for templates");
    budget -= bytes;
  };
  spend(content.size());
  for (const auto& [name, value] : arguments) {
    if (!parameters.contains(name))
      throw std::invalid_argument("has no parameter " + in_quotes(name));
  }
  for (const auto& [name, fallback] : parameters) {
    spend(name.size() + (fallback ? fallback->size() : 0));
    if (arguments.contains(name)) continue;
    if (!fallback) throw std::invalid_argument("lacks the argument " + in_quotes(name));
    arguments[name] = *fallback;
  }
  std::string text;
  for (std::string_view rest = content; !rest.empty();) {
    const std::string_view plain = rest.substr(0, rest.find("#{"));
    rest.remove_prefix(plain.size());
    text += plain;
    if (take_prefix(rest, "#{")) {
      const std::string_view name = take_until(rest, '}');
      const auto found = arguments.find(name);
      if (found == arguments.end()) {
        throw std::invalid_argument("is defined with the undeclared parameter " + in_quotes(name));
      }
      spend(found->second.size());
      text += found->second;
    }
  }
  return text;
}

// Each gives what Studio's does, where that surprises too: leaving a "warzone" is a success,
// set-robot-warzone ignores `settedUpInit`, and robot-finish-... ignores `left` and `right`.
std::map<std::string, Template> system_templates() {
  const std::string common = " settedUpInit=false trigger= conditions= ";
  const std::string wheels = " left=left right=right ";
  const std::string score = " operation=sum scoreVariable=total_score value message= ";
  const std::string region = " regionId objectPoint=any not=condition glue=and ";
  const std::string warzone = "id= message=" + common + region + "not=not settedUpInit=true";

  const std::string more = "#{conditions}";
  const std::string announce = R"(<message text="#{message}"/>)";
  const std::string leave = "#{trigger}" + announce + "<success/>";
  const std::string award = R"(<setter name="#{scoreVariable}">)"
                            R"(<#{operation} _1="${#{scoreVariable}}" _2="#{value}"/></setter>)" +
                            announce + "#{trigger}";
  const std::string timer =
      R"(<condition><timer timeout="#{timeout}" forceDropOnTimeout="#{forceDropOnTimeout}"/>)"
      "</condition>";

  Template plain = define("id= settedUpInit=false", event(more, "#{trigger}"));
  plain.parameters["conditions"] = "<condition><true/></condition>";
  plain.parameters["trigger"] = "<success/>";
  return {
      {"ts:condition-event", plain},
      {"ts:timer-success-event", define("timeout trigger= forceDropOnTimeout=false",
                                        event(timer, "#{trigger}<success/>", "true", ""))},
      {"ts:set-object-warzone",
       define(warzone + " objectId=robot1", event(glued(in_region("#{objectId}") + more), leave))},
      {"ts:set-robot-warzone",
       define(warzone, event(glued(in_region("robot1") + more), leave, "true"))},
      {"ts:change-score-with-log",
       define("id= settedUpInit=false trigger= conditions" + score, event(more, award))},
      {"ts:object-region-with-score", define("id objectId=robot1" + common + region + score,
                                             event(glued(in_region("#{objectId}") + more), award))},
      {"ts:robot-stop-in-region-with-score",
       define("id" + common + region + score + wheels,
              event(glued(in_region("robot1") + powers("equals") + more), award))},
      {"ts:robot-finish-in-region-with-score",
       define("id" + common + region + score + wheels,
              event(glued(in_region("robot1") + powers("equals", "left", "right") + more),
                    award + "<success/>"))},
      {"ts:robot-start-with-score",
       define("id glue1=and glue2=or" + common + score + wheels,
              event(glued(glued(powers("notEquals"), "#{glue2}") + more, "#{glue1}"), award))},
      {"ts:robot-start", define("id glue=or" + common + wheels + "settedUpInit=true",
                                event(glued(powers("notEquals") + more), "#{trigger}"))},
      {"ts:robot-stop", define("id glue=and" + common + wheels,
                               event(glued(powers("equals") + more), "#{trigger}"))},
      {"ts:is-undefined", define("name", has_type("undefined"))},
      {"ts:typeof", define("name type", has_type("#{type}"))},
  };
}

}  // namespace sinew::hal::sim
