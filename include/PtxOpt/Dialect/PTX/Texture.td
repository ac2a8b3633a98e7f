//===- Texture.td - Textures and surfaces ------------------*- tablegen -*-===//
//
// A texture or surface is a 64-bit handle, in the place of an address. In a
// module with `ptxopt.separate_samplers`, the high word of the handle that `tex`
// and `tld4` take is the low word of a sampler's.
//
//===----------------------------------------------------------------------===//

def TextureGeometry : Keywords<"1d|2d|3d|a1d|a2d|cube|acube|2dms|a2dms">;
def SurfaceGeometry : Keywords<"1d|2d|3d|a1d|a2d">;
def OutOfRange : Keywords<"trap|clamp|zero">;
defvar texel = (ins Address:$handle, Coordinates:$coordinates);
defvar sampling = (ins Opt<List<B32>>:$offsets, Opt<Slot<"Float32">>:$depth);

def Tex : Inst<"tex", "Samples a texture; `p` says if the texels are resident",
               ["base|level|grad? $TextureGeometry v4 $Int32|f16|f32 s32|f32",
                "base|level|grad? $TextureGeometry v2 f16x2 s32|f32"],
               (outs Vec<T>:$d, Opt<Pred>:$p),
               !con(texel, (ins If<"level", U>:$level, If<"grad", List<B32>>:$dx,
                                If<"grad", List<B32>>:$dy), sampling), [Reads]>;
def Tld4 : Inst<"tld4", "Gathers one component of four texels",
                ["r|g|b|a 2d|a2d|cube|acube v4 $Int32|f32 f32"],
                (outs Vec<T>:$d, Opt<Pred>:$p), !con(texel, sampling), [Reads]>;
def Txq : Inst<"txq", "A property of a texture",
               ["level? width|height|depth b32",
                "channel_data_type|channel_order|normalized_coords|array_size|"
                "num_mipmap_levels|num_samples|force_unnormalized_coords|"
                "filter_mode|addr_mode_0|addr_mode_1|addr_mode_2 b32"],
               (outs T:$d), (ins Address:$handle, If<"level", B32>:$level), [Reads]>;

def SurfaceElements : Groups<"v2|v4? b8|$BitTypes $OutOfRange">;
def Suld : Inst<"suld", "Loads from a surface",
                ["b $SurfaceGeometry ca|cg|cs|cv? $SurfaceElements"],
                (outs Data:$d), texel, [Reads]>;
def Sust : Action<"sust", "Stores to a surface",
                  ["b $SurfaceGeometry wb|cg|cs|wt? $SurfaceElements",
                   "p $SurfaceGeometry wb|cg|cs|wt? v2|v4? b32 $OutOfRange"],
                  !con(texel, (ins Data:$b)), [Writes]>;
def Sured : Action<"sured", "Updates a surface atomically",
                   ["b add|min|max|and|or 1d|2d|3d $WordTypes|b32|b64 $OutOfRange",
                    "p add|and|or 1d|2d|3d b32 $OutOfRange",
                    "p min|max 1d|2d|3d b32|b64 $OutOfRange"],
                   !con(texel, (ins T:$b)), [Reads, Writes]>;
def Suq : Inst<"suq", "A property of a surface",
               ["width|height|depth|channel_data_type|channel_order|array_size|"
                "memory_layout b32"], (outs T:$d), (ins Address:$handle), [Reads]>;
def Istypep : Inst<"istypep", "Whether a handle is of this kind",
                   ["texref|samplerref|surfref"], (outs Pred:$p), (ins B64:$handle)>;
