(function_item) @function
[(struct_item) (enum_item) (union_item) (trait_item) (impl_item)] @class
[(line_comment) (block_comment)] @comment
[(string_literal) (raw_string_literal)] @string
