//===- Texture.td - Textures and surfaces ------------------*- tablegen -*-===//
//
// `handle` is the texture or surface object. The first two channels asked for
// go to the first result and the others to the second.
//
// With `.bindless` the handle is in a general register, ahead of the options.
// With `.scr`, up to four words of coordinates and options are spread evenly
// over the two operands.
//
//===----------------------------------------------------------------------===//

def Channels : Field<"Channels", Bits<72, 75>.all,
                     ["R=1", "G", "RG", "B", "RB", "GB", "RGB", "A", "RA", "GA",
                      "RGA", "BA", "RBA", "GBA", "RGBA"], "RGBA">;
defvar texels = [
  Dest<[Width<1, [Is<"Channels", ["R", "G", "B", "A"]>]>, Width<2>]>,
  Slot<"result2", [R<64>], [Width<2, [Is<"Channels", ["RGBA"]>]>]>];
defvar sampled = texels # [PredicateDest<"missing">];

class Geometry<list<string> anyOf> : Is<"Dimensions", anyOf>;
class Geometries<list<string> choices> : Field<"Dimensions", [61, 62, 63], choices>;
defvar flat = ["DIM1D=0", "DIM2D", "ARRAY_1D=4", "ARRAY_2D"];
defvar cubes = ["CUBE=3", "ARRAY_CUBE=7"];
defvar textureHandle = Slot<"handle", [UR<40, ["uniform"]>], pair>;
defvar texelOffsets = Switch<"AOFFI", 76>;
defvar depthCompare = Switch<"DC", 78>;
defvar explicitLevel = Is<"Level", ["LL"]>;

def Handle : Field<"Handle", [], ["None", "BINDLESS=0"]>;
defvar bindless = Is<"Handle", ["BINDLESS"]>;
defvar handleFields = [Handle, Switch<"NODEP", 90>];
defvar samplerFields = handleFields # [
  Switch<"SCR", 60>,
  // ptxas marks the ends of a run of samples. nvdisasm does not show that.
  Field<"Batch", [122, 124], ["None", "FIRST", "LAST"]>];
defvar handleForms = [Form<"uniform", 7, [91], [Lacks<"Handle">]>,
                      Form<"bindless", 1, [59], [bindless]>];

class TextureInst<string summary, int opcode, list<Slot> dests, list<Slot> sources,
                  list<Field> fields>
    : Inst<summary, opcode, handleForms, dests, sources # [textureHandle], fields,
           loads> {
  let variants = [Variant<opcode, [Lacks<"Handle">]>,
                  Variant<!add(opcode, 1), [bindless]>];
}

/// A slot has `width` registers if `when` holds, and any `count` of `options`.
class WithAny<int count, list<Is> options, int width, list<Is> when = []> {
  defvar places = !range(options);
  defvar subsets = !foreach(mask, !range(!shl(1, !size(options))),
                            !filter(i, places, !and(!srl(mask, i), 1)));
  list<Width> all = !foreach(subset, !filter(each, subsets, !eq(!size(each), count)),
                             Width<width, when # !foreach(i, subset, options[i])>);
}
/// The geometries with one to four words: the layer, and then the coordinates.
defvar byWords = [Geometry<["DIM1D"]>, Geometry<["DIM2D", "ARRAY_1D"]>,
                  Geometry<["DIM3D", "CUBE", "ARRAY_2D"]>, Geometry<["ARRAY_CUBE"]>];
/// With `.scr`, a pair if there are `total` words in all, and else one word.
class Spread<int total, list<Is> options> {
  list<Width> all = !listflatten(!foreach(i, !range(4),
      WithAny<!if(!gt(total, i), !sub(!sub(total, i), 1), 0), options, 2,
              [Has<"SCR">, byWords[i]]>.all)) # [Width<1, [Has<"SCR">]>];
}
/// The coordinates, and a word for each of the options that is in use.
class SamplerOperands<list<Is> given> {
  defvar options = [bindless] # given;
  list<Slot> all = [
    Slot<"coordinates", [NonZeroR<24>],
         Spread<3, options>.all #
         !foreach(i, [1, 2, 3], Width<!add(i, 1), [byWords[i]]>)>,
    Register<"options", 32,
             Spread<4, options>.all #
             !listflatten(!foreach(n, [4, 3, 2], WithAny<n, options, n>.all))>];
}

let pipe = "Memory", space = "Global" in {

let ones = [84] in {
  def TEX : TextureInst<"Sample a texture", 0x160, sampled,
                        SamplerOperands<[explicitLevel, Has<"AOFFI">, Has<"DC">]>.all,
                        [Field<"Level", [87, 88, 89], ["None", "LZ", "LL=3"]>,
                         texelOffsets, depthCompare,
                         Geometries<flat # cubes # ["DIM3D=2"]>, Channels] #
                        samplerFields>;
  def TLD : TextureInst<"Read a texel", 0x166, sampled,
                        SamplerOperands<[explicitLevel, Has<"AOFFI">, Has<"MS">]>.all,
                        [Field<"Level", [87, 88, 89], ["LZ=1", "LL=3"]>, texelOffsets,
                         Switch<"CL", 77>, Switch<"MS", 78>,
                         Geometries<flat # ["DIM3D=2"]>, Channels] # samplerFields>;
  def TLD4 : TextureInst<"Gather one channel of four texels", 0x163, sampled,
                         SamplerOperands<[Has<"AOFFI">, Has<"DC">]>.all,
                         [Field<"Component", [87, 88], ["R", "G", "B", "A"]>,
                          texelOffsets, depthCompare,
                          Geometries<["DIM2D=1", "ARRAY_2D=5"] # cubes>, Channels] #
                         samplerFields>;

  defvar gradientWords = [Width<3, [Geometry<["ARRAY_2D"]>]>,
                          Width<3, [Geometry<["DIM2D"]>, Has<"AOFFI">]>,
                          Width<2, [Geometry<["DIM2D", "ARRAY_1D"]>]>,
                          Width<2, [Has<"AOFFI">]>, Width<1>];
  def TXD : TextureInst<"Sample a texture with given gradients; one word after the "
                        "coordinates holds the layer and, in its high half, the "
                        "offsets, and a bindless handle comes before them",
                        0x16c, sampled,
                        [Slot<"coordinates", [NonZeroR<24>],
                              !foreach(rule, gradientWords,
                                       Width<!add(rule.width, 1),
                                             rule.when # [bindless]>) # gradientWords>,
                         Register<"gradients", 32,
                                  [Width<2, [Geometry<["DIM1D", "ARRAY_1D"]>]>,
                                   Width<4>]>],
                        [texelOffsets, Geometries<flat>, Channels] # handleFields>;
}
def TXQ : TextureInst<"A texture's size at a level, or its type; a bindless handle "
                      "comes before the level", 0x16f, texels,
                      [Register<"level", 24, [Width<2, [bindless]>]>],
                      [Field<"Mode", [62, 63], ["DIMENSION", "TEXTURE_TYPE"]>,
                       Channels] # handleFields>;

defvar surfaceFields = [
  Field<"Dimensions", [61, 62, 63],
        ["DIM1D", "BUFFER_1D", "ARRAY_1D", "DIM2D", "ARRAY_2D", "DIM3D"]>,
  Order, Field<"Clamp", [59, 60], ["IGN", "None", "TRAP"]>];
/// The first coordinate counts bytes, but for `sust.p` and `.texels`.
defvar surfaceCoordinates = Slot<"coordinates", [NonZeroR<24>], [
  Width<2, [Geometry<["DIM2D", "ARRAY_1D"]>]>,
  Width<3, [Geometry<["DIM3D", "ARRAY_2D"]>]>]>;
defvar surfaceHandle = UniformRegister<"handle", 40>;

let ones = [72, 91] in {
  def SULD : Inst<"Load from a surface", 0x199, [Only<7, noPredicateResult>],
                  [Dest<sized>], [surfaceCoordinates, surfaceHandle],
                  surfaceFields # [Eviction, Size], loads>;
  def SUST : Inst<"Store to a surface", 0x19d, [Only<7>], [],
                  [surfaceCoordinates, Data<>, surfaceHandle],
                  surfaceFields # [Eviction, Size], stores>;
}
let ones = [91] in {
  def SUST_P : Inst<"Store a texel to a surface, converted to its format", 0x19b,
                    [Only<7>], [],
                    [surfaceCoordinates,
                     Data<[Width<2, [Is<"Channels", ["RG"]>]>,
                           Width<4, [Is<"Channels", ["RGBA"]>]>]>, surfaceHandle],
                    surfaceFields # [Eviction,
                      Field<"Channels", Bits<72, 75>.all, ["R=1", "RG=3", "RGBA=15"],
                            "RGBA">], stores>;
  def SURED : Inst<"Update an integer in a surface; `.sd32` and `.sd64` are signed "
                   "if the surface is", 0x19f, [Only<7>], [],
                   [surfaceCoordinates,
                    Data<[Width<2, [Is<"Type", ["U64", "S64", "SD64"]>]>]>,
                    surfaceHandle],
                   surfaceFields # [Reduction, Eviction,
                     Field<"TEXELS", [72], ["TEXELS", "None"]>,
                     Field<"Type", [73, 74, 75],
                           ["U32", "S32", "U64", "S64=5", "SD32", "SD64"], "U32">],
                   reduces>;
}

class Bindless<Inst row, int selector>
    : Inst<"`" # row.mnemonic # "` with its handle in a general register",
           !add(row.variants[0].opcode, 1), [Only<selector, row.forms[0].ones>],
           row.dests, !listremove(row.sources, [surfaceHandle]) # [Register<"handle", 64>],
           row.fields, row.flags> {
  let ones = !listremove(row.ones, [91]);
}
def SULD_BINDLESS : Bindless<SULD, 4>;
def SUST_BINDLESS : Bindless<SUST, 4>;
def SUST_P_BINDLESS : Bindless<SUST_P, 4>;
def SURED_BINDLESS : Bindless<SURED, 1>;

} // pipe
