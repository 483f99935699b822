[(method_declaration) (constructor_declaration) (compact_constructor_declaration)] @function
[
  (class_declaration)
  (interface_declaration)
  (enum_declaration)
  (record_declaration)
  (annotation_type_declaration)
] @class
[(line_comment) (block_comment)] @comment
(string_literal) @string
[(annotation) (marker_annotation)] @decorator
