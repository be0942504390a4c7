// Puts a served robot's mailbox on TRIK's network. See sinew/hal/mail_network.hpp, which is all
// that a program without scripts needs.
#pragma once

#include <sinew/script/mail_network.hpp>
#include <sinew/serve/network.hpp>

namespace sinew::serve {
using hal::attach_mail_network;
using hal::MailOptions;
}  // namespace sinew::serve
