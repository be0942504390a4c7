// The Cairo functions that Sinew calls, each of which loads the library at its first use.
#pragma once

#include <cairo-svg.h>
#include <cairo.h>

#include "graphics/shared_library.hpp"

namespace sinew::hal {

inline constexpr SharedLibrary kCairo{"libcairo.so.2", "Cairo to draw"};

SINEW_IMPORT(kCairo, cairo_arc);
SINEW_IMPORT(kCairo, cairo_arc_negative);
SINEW_IMPORT(kCairo, cairo_clip);
SINEW_IMPORT(kCairo, cairo_close_path);
SINEW_IMPORT(kCairo, cairo_create);
SINEW_IMPORT(kCairo, cairo_curve_to);
SINEW_IMPORT(kCairo, cairo_destroy);
SINEW_IMPORT(kCairo, cairo_fill);
SINEW_IMPORT(kCairo, cairo_fill_preserve);
SINEW_IMPORT(kCairo, cairo_font_extents);
SINEW_IMPORT(kCairo, cairo_get_source);
SINEW_IMPORT(kCairo, cairo_image_surface_create);
SINEW_IMPORT(kCairo, cairo_image_surface_create_for_data);
SINEW_IMPORT(kCairo, cairo_line_to);
SINEW_IMPORT(kCairo, cairo_move_to);
SINEW_IMPORT(kCairo, cairo_new_path);
SINEW_IMPORT(kCairo, cairo_new_sub_path);
SINEW_IMPORT(kCairo, cairo_paint);
SINEW_IMPORT(kCairo, cairo_pattern_set_extend);
SINEW_IMPORT(kCairo, cairo_rectangle);
SINEW_IMPORT(kCairo, cairo_rel_line_to);
SINEW_IMPORT(kCairo, cairo_restore);
SINEW_IMPORT(kCairo, cairo_rotate);
SINEW_IMPORT(kCairo, cairo_save);
SINEW_IMPORT(kCairo, cairo_scale);
SINEW_IMPORT(kCairo, cairo_select_font_face);
SINEW_IMPORT(kCairo, cairo_set_antialias);
SINEW_IMPORT(kCairo, cairo_set_dash);
SINEW_IMPORT(kCairo, cairo_set_font_size);
SINEW_IMPORT(kCairo, cairo_set_line_cap);
SINEW_IMPORT(kCairo, cairo_set_line_join);
SINEW_IMPORT(kCairo, cairo_set_line_width);
SINEW_IMPORT(kCairo, cairo_set_source_rgba);
SINEW_IMPORT(kCairo, cairo_set_source_surface);
SINEW_IMPORT(kCairo, cairo_show_text);
SINEW_IMPORT(kCairo, cairo_status);
SINEW_IMPORT(kCairo, cairo_status_to_string);
SINEW_IMPORT(kCairo, cairo_stroke);
SINEW_IMPORT(kCairo, cairo_stroke_preserve);
SINEW_IMPORT(kCairo, cairo_surface_destroy);
SINEW_IMPORT(kCairo, cairo_surface_finish);
SINEW_IMPORT(kCairo, cairo_surface_status);
SINEW_IMPORT(kCairo, cairo_surface_write_to_png_stream);
SINEW_IMPORT(kCairo, cairo_svg_surface_create_for_stream);
SINEW_IMPORT(kCairo, cairo_svg_surface_set_document_unit);
SINEW_IMPORT(kCairo, cairo_translate);

}  // namespace sinew::hal
