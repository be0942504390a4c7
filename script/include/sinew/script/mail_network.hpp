// The script layer's name for hal::MailNetwork, which carries a robot's mail to other robots.
#pragma once

#include <sinew/hal/mail_network.hpp>

namespace sinew::script {
using hal::MailNetwork;
}  // namespace sinew::script
