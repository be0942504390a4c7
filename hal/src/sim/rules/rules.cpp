// Copies a world's <constraints> into a tree, and replaces each call of a template by its content.
#include "sim/rules/rules.hpp"

#include <sinew/hal/text.hpp>

#include "sim/rules/templates.hpp"

namespace sinew::hal {
namespace sim {
namespace {

// Every element may be evaluated 100 times a simulated second. A field that checks each cell of an
// 8 by 8 maze has 1,500, and nests 6 deep.
constexpr std::size_t kMostElements = 100'000;
constexpr int kDeepestNesting = 100;
/// Of all the text that templates give. A few that call each other twice could fill any memory.
constexpr std::size_t kMostExpandedBytes = std::size_t{16} << 20;

std::string content_of(pugi::xml_node node) {
  struct Writer final : pugi::xml_writer {
    void write(const void* data, std::size_t size) override {
      text.append(static_cast<const char*>(data), size);
    }
    std::string text;
  } writer;
  for (const pugi::xml_node child : node) child.print(writer, "", pugi::format_raw);
  return std::move(writer.text);
}

class RuleReader {
 public:
  RuleReader(const XmlFile& world, const TemplateFiles& files) : world_(world) {
    for (const auto& [name, text] : files) define_templates(XmlFile(text, name));
  }

  std::shared_ptr<const Rules> read(pugi::xml_node constraints) {
    rules_->root = element_of(constraints);
    read_children(constraints, rules_->root, 0);
    return rules_;
  }

 private:
  void define_templates(const XmlFile& xml) {
    for (const pugi::xml_node node : elements_in(xml.root())) {
      if (lower_case(node.name()) != "template") xml.refuse(node, "is not a <template>");
      std::string name = node.attribute("name").value();
      if (name.empty()) xml.refuse(node, "name", "the template's name");
      if (!node.child("content")) xml.refuse(node, "lacks its <content>");
      Template made{.content = node.child("content").text().get()};
      for (const pugi::xml_node param : elements_in(node.child("params"))) {
        Template::Parameter& added = made.parameters[param.attribute("name").value()];
        if (!*param.attribute("name").value()) xml.refuse(param, "name", "the parameter's name");
        if (param.first_child()) added = content_of(param);
        if (param.attribute("default")) added = param.attribute("default").value();
      }
      if (!name.starts_with("u:")) name.insert(0, "u:");
      if (!templates_.emplace(name, std::move(made)).second) {
        xml.refuse(node, "defines " + in_quotes(name) + " a second time");
      }
    }
  }

  RuleElement element_of(pugi::xml_node node) {
    RuleElement element{node.name(), lower_case(node.name()),
                        calls_.empty() ? world_.line(node) : call_line_};
    for (const pugi::xml_attribute attribute : node.attributes()) {
      if (!element.attributes.emplace(attribute.name(), attribute.value()).second) {
        rules_->refuse(element, "has the attribute " + in_quotes(attribute.name()) + " twice");
      }
    }
    return element;
  }

  void read_children(pugi::xml_node parent, RuleElement& into, int depth) {
    for (const pugi::xml_node node : elements_in(parent)) {
      RuleElement element = element_of(node);
      if (++count_ > kMostElements) {
        rules_->refuse(element, "is beyond the limit of 100,000 elements in the rules");
      }
      if (depth == kDeepestNesting) rules_->refuse(element, "is nested more than 100 deep");
      const std::string& name = element.name;
      if (name == "use" || name.starts_with("ts:") || name.starts_with("u:")) {
        expand(node, element, into, depth);
      } else {
        read_children(node, element, depth + 1);
        into.children.push_back(std::move(element));
      }
    }
  }

  void expand(pugi::xml_node node, const RuleElement& call, RuleElement& into, int depth) {
    const std::string name = call.name == "use" ? node.attribute("template").value() : call.name;
    const auto found = templates_.find(name);
    if (found == templates_.end()) {
      rules_->refuse(call, "calls the unknown template " + in_quotes(name) +
                               (name.starts_with("u:") ? "; a project's own templates are only in "
                                                         "its .qrs file"
                                                       : ""));
    }
    if (std::ranges::count(calls_, name) > 0) {
      rules_->refuse(call, "calls the template " + in_quotes(name) + " from inside itself");
    }
    std::string text;
    try {
      text = found->second.expand(arguments_of(node), budget_);
    } catch (const std::invalid_argument& error) {
      rules_->refuse(call, error.what());
    }
    pugi::xml_document made;
    const pugi::xml_parse_result parsed = made.load_buffer(
        text.data(), text.size(), pugi::parse_default | pugi::parse_fragment, pugi::encoding_utf8);
    if (!parsed) {
      rules_->refuse(call,
                     std::string("gives bad XML with these arguments: ") + parsed.description());
    }
    call_line_ = call.line;
    calls_.push_back(name);
    read_children(made, into, depth + 1);
    calls_.pop_back();
  }

  static Template::Arguments arguments_of(pugi::xml_node call) {
    Template::Arguments arguments;
    const auto add_attributes = [&](pugi::xml_node node) {
      for (const pugi::xml_attribute one : node.attributes()) arguments[one.name()] = one.value();
    };
    add_attributes(call);
    arguments.erase("template");
    for (const pugi::xml_node with : elements_in(call)) {
      if (lower_case(with.name()) != "with") throw std::invalid_argument("may hold only <with>");
      if (const pugi::xml_attribute param = with.attribute("param")) {
        arguments[param.value()] = content_of(with);
      } else {
        add_attributes(with);
      }
    }
    return arguments;
  }

  const XmlFile& world_;
  const std::shared_ptr<Rules> rules_ = std::make_shared<Rules>(Rules{world_.name(), {}});
  std::map<std::string, Template> templates_ = system_templates();
  /// The templates that are being expanded, and the line of the outermost one's call.
  std::vector<std::string> calls_;
  int call_line_ = 0;
  std::size_t count_ = 0;
  std::size_t budget_ = kMostExpandedBytes;
};

}  // namespace

std::shared_ptr<const Rules> read_rules(const XmlFile& world, const TemplateFiles& templates) {
  // Studio would silently ignore rules in any other place, and a second set of them.
  pugi::xml_node found;
  for (const pugi::xml_node parent : {world.root(), world.root().child("world")}) {
    for (const pugi::xml_node node : elements_in(parent)) {
      if (lower_case(node.name()) != "constraints" || elements_in(node).empty()) continue;
      if (parent != world.root()) world.refuse(node, "must stand beside <world>, not inside it");
      if (found) world.refuse(node, "comes a second time; put all the rules into the first");
      found = node;
    }
  }
  return found ? RuleReader(world, templates).read(found) : nullptr;
}

}  // namespace sim

void Rules::refuse(const sim::RuleElement& element, const std::string& cause) const {
  throw InputError(file + ':' + std::to_string(element.line) + ": <" + element.name + "> " + cause);
}

}  // namespace sinew::hal
